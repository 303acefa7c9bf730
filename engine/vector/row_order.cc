// Every key becomes one or more levels of unsigned digits that sort as its values do. The rows are
// sorted by the first level with a radix sort or Highway's vectorised quicksort, and only runs that
// tie look at the next, so that a key which merely breaks ties costs little.
#include "engine/vector/row_order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/common_factor.h"
#include "engine/vector/compared_form.h"
#include "engine/vector/radix_sort.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr size_t kMinRowsForSimdSort = 64;
// Highway's sort cannot be interrupted, so more rows than this are first divided.
constexpr size_t kMostRowsForSimdSort = size_t{1} << 20;
constexpr size_t kSortedRowsPerPoll = size_t{1} << 15;
// A string's digit is this many bytes above a byte that says how many of them exist.
constexpr size_t kDigitBytes = 7;
// Strings that tie for so many digits probably go on to.
constexpr size_t kLongTieDigits = 8;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Either a digit of `bits` bits for each row, or a string, which is as many digits as it needs.
struct Level {
  std::vector<uint64_t> digits;
  int bits = 64;
  std::vector<std::string_view> strings;
  bool descending = false;  // For strings.
};

uint64_t StringDigit(std::string_view string, size_t depth) {
  const std::string_view rest =
      string.substr(std::min(string.size(), depth * kDigitBytes), kDigitBytes);
  uint64_t bytes = 0;
  if (!rest.empty()) std::memcpy(&bytes, rest.data(), rest.size());
  return __builtin_bswap64(bytes) | rest.size();
}

class RowSorter {
 public:
  RowSorter(size_t rows, const std::function<void()>& poll) : rows_(rows), poll_(poll) {}

  void AddKey(const Vector& column, const OrderKey& key) {
    if (column.constant) return;
    if (!OrdersAsHeld(key.type) && key.type.children == nullptr) {
      OrderKey plain = key;
      plain.type = ComparedType(key.type);
      // A dictionary is converted only once.
      const size_t step = column.dictionary != nullptr ? rows_ : kBatchRows;
      std::vector<Vector> parts;
      for (size_t start = 0; start < rows_; start += step) {
        poll_();
        parts.push_back(
            ComparedForm(key.type, Slice(column, start, std::min(step, rows_ - start))));
      }
      return AddKey(sort_keys_.emplace_back(Concatenate(plain.type, parts)), plain);
    }
    const uint8_t* nulls = column.nulls.get();
    if (nulls != nullptr)
      AddDigits(1, key.nulls_first, nullptr, [&](size_t row) { return nulls[row]; });
    const Representation representation = key.type.representation();
    if (column.dictionary && column.dictionary->size < rows_) {
      AddRanks(column, key);
    } else if (representation == Representation::kString) {
      AddStrings(Flatten(column), key);
    } else if (column.layout <= Layout::kInt64) {
      AddIntegers(column, key.descending);
    } else if (column.layout == Layout::kInt128) {
      const auto* values = column.values<UInt128>();
      AddDigits(64, key.descending, nulls,
                [&](size_t row) { return static_cast<uint64_t>(values[row] >> 64) ^ kSignBit; });
      AddDigits(64, key.descending, nulls,
                [&](size_t row) { return static_cast<uint64_t>(values[row]); });
    } else if (column.layout == Layout::kFloat) {
      AddIntegers(AsOrderedIntegers(column), key.descending);
    } else {
      AddSortKeys(column, key);
    }
  }

  Selection Sort(size_t limit) {
    const auto order = AllocateArray<uint32_t>(rows_);
    std::iota(order.get(), order.get() + rows_, 0);
    if (!levels_.empty()) ties_.push_back({0, rows_, 0, 0});
    while (!ties_.empty()) {
      const Tie tie = ties_.back();
      ties_.pop_back();
      if (tie.begin < limit) Refine(tie, order.get() + tie.begin);
    }
    return {order, std::min(rows_, limit)};
  }

 private:
  // Rows that agree on all before this digit of this level.
  struct Tie {
    size_t begin, size, level, depth;
  };

  // Polls once enough rows have been worked on.
  void CountWork(size_t rows) {
    unpolled_rows_ += rows;
    if (unpolled_rows_ < kSortedRowsPerPoll) return;
    unpolled_rows_ = 0;
    poll_();
  }

  void ForEachIndex(size_t count, const auto& body) {
    for (size_t first = 0; first < count; first += kSortedRowsPerPoll) {
      const size_t end = std::min(count, first + kSortedRowsPerPoll);
      for (size_t index = first; index < end; ++index) body(index);
      CountWork(end - first);
    }
  }

  // Shares the last level's word if there is room.
  void AddDigits(int bits, bool descending, const uint8_t* nulls, const auto& digit_of) {
    if (bits == 0) return;
    if (levels_.empty() || levels_.back().bits + bits > 64)
      levels_.push_back({std::vector<uint64_t>(rows_), 0});
    Level& level = levels_.back();
    level.bits += bits;
    const uint64_t flip = descending ? UINT64_MAX >> (64 - bits) : 0;
    ForEachIndex(rows_, [&](size_t row) {
      const uint64_t digit = nulls != nullptr && nulls[row] != 0 ? 0 : digit_of(row) ^ flip;
      level.digits[row] = level.digits[row] << (bits % 64) | digit;
    });
  }

  void AddIntegers(const Vector& integers, bool descending) {
    const bool may_shrink = integers.layout == Layout::kInt64 && rows_ >= kMinRowsForSimdSort;
    const Vector column = may_shrink ? CommonFactor().Fit(integers) : integers;
    const IntRange range = ExactBounds(column);
    const auto least = static_cast<uint64_t>(range.min);
    const Vector wide = ConvertWidth(column, Layout::kInt64);
    AddDigits(static_cast<int>(std::bit_width(range.max - least)), descending, column.nulls.get(),
              [&](size_t row) { return wide.values<uint64_t>()[row] - least; });
  }

  // Sorts the dictionary, and the rows by their entries' ranks.
  void AddRanks(const Vector& column, const OrderKey& key) {
    const std::vector<std::string_view> entries = Comparable(*column.dictionary, key.type);
    RowSorter entry_sorter(entries.size(), poll_);
    entry_sorter.levels_.push_back({.strings = entries});
    const Selection order = entry_sorter.Sort(SIZE_MAX);
    std::vector<uint64_t> ranks(entries.size());
    uint64_t rank = 0;
    for (size_t i = 1; i < entries.size(); ++i) {
      if (entries[order.rows()[i]] != entries[order.rows()[i - 1]]) ++rank;
      ranks[order.rows()[i]] = rank;
    }
    VisitInteger(column.layout, [&]<typename T>(T) {
      AddDigits(static_cast<int>(std::bit_width(rank)), key.descending, column.nulls.get(),
                [&](size_t row) { return ranks[column.values<T>()[row]]; });
    });
  }

  std::vector<std::string_view> Comparable(const Vector& column, const Type& type) {
    std::vector<std::string_view> strings;
    strings.reserve(column.size);
    ForEachIndex(column.size, [&](size_t row) {
      const std::string_view string =
          column.IsNull(row) ? std::string_view() : column.values<std::string_view>()[row];
      strings.push_back(type.id == TypeId::kBpchar ? WithoutPadding(string) : string);
    });
    return strings;
  }

  void AddStrings(const Vector& column, const OrderKey& key) {
    levels_.push_back({.strings = Comparable(column, key.type), .descending = key.descending});
  }

  void AddSortKeys(const Vector& column, const OrderKey& key) {
    std::vector<std::string_view> strings;
    strings.reserve(rows_);
    for (size_t start = 0; start < rows_; start += kBatchRows) {
      poll_();
      const Vector& keys = sort_keys_.emplace_back(
          SortKeys(key.type, Slice(column, start, std::min(kBatchRows, rows_ - start))));
      std::copy_n(keys.values<std::string_view>(), keys.size, std::back_inserter(strings));
    }
    levels_.push_back({.strings = std::move(strings), .descending = key.descending});
  }

  // How many more whole digits all the strings of a tie agree on.
  static size_t SharedDigits(const Level& level, const Tie& tie, const uint32_t* rows) {
    const size_t start = tie.depth * kDigitBytes;
    std::string_view shared = level.strings[rows[0]].substr(start);
    for (size_t i = 1; i < tie.size && shared.size() >= kDigitBytes; ++i) {
      const std::string_view rest = level.strings[rows[i]].substr(start);
      if (rest.starts_with(shared)) continue;
      shared = {shared.begin(), std::ranges::mismatch(shared, rest).in1};
    }
    return shared.size() / kDigitBytes;
  }

  void Refine(Tie tie, uint32_t* rows) {
    const Level& level = levels_[tie.level];
    if (tie.depth >= kLongTieDigits) tie.depth += SharedDigits(level, tie, rows);
    const uint64_t flip = level.descending ? UINT64_MAX : 0;
    const auto digit_of = [&](uint32_t row) {
      return level.strings.empty() ? level.digits[row]
                                   : StringDigit(level.strings[row], tie.depth) ^ flip;
    };
    const auto row_bits = static_cast<int>(std::bit_width(rows_));
    const Level* next = tie.level + 1 < levels_.size() ? &levels_[tie.level + 1] : nullptr;
    if (level.bits + row_bits <= 64) {
      SortPairs<uint64_t>(tie, rows, row_bits, digit_of);
    } else if (level.strings.empty() && next != nullptr && next->bits + row_bits <= 64) {
      // The wide word has room for the next level, which spares fetching it tie by tie.
      ++tie.level;
      SortPairs<UInt128>(tie, rows, row_bits, [&](uint32_t row) {
        return UInt128{level.digits[row]} << next->bits | next->digits[row];
      });
    } else {
      SortPairs<UInt128>(tie, rows, 64, digit_of);
    }
  }

  // Requires that they all differ.
  template <typename Pair>
  void SortWords(Pair* words, size_t count) {
    if (count > kMostRowsForSimdSort) {
      std::array<Pair, 63> sample;
      for (size_t i = 0; i < sample.size(); ++i) sample[i] = words[i * count / sample.size()];
      std::ranges::sort(sample);
      size_t lower = 0;
      ForEachIndex(count, [&, pivot = sample[sample.size() / 2]](size_t i) {
        std::swap(words[lower], words[i]);
        lower += words[lower] < pivot;
      });
      SortWords(words, lower);
      return SortWords(words + lower, count - lower);
    }
    // Without SIMD, Highway aborts rather than sort 128-bit keys.
    if (count < kMinRowsForSimdSort ||
        (sizeof(Pair) > 8 && ChosenSimdLevel() == SimdLevel::kBaseline)) {
      std::sort(words, words + count);
    } else {
      using Lane = std::conditional_t<sizeof(Pair) == 8, uint64_t, hwy::uint128_t>;
      thread_local const hwy::Sorter sorter;
      sorter(reinterpret_cast<Lane*>(words), count, hwy::SortAscending());
    }
    CountWork(count);
  }

  // Requires that their row numbers ascend.
  template <typename Pair>
  void SortByDigits(Pair* pairs, size_t count, int row_bits, int digit_bits) {
    if constexpr (sizeof(Pair) == sizeof(uint64_t)) {
      if (count >= kMinRowsForSimdSort && RadixSortPays(count, digit_bits))
        return RadixSort(pairs, count, row_bits, digit_bits, [&](size_t rows) { CountWork(rows); });
    }
    SortWords(pairs, count);
  }

  // Sorts words that hold a digit above a row number, and notes the runs that still tie.
  template <typename Pair>
  void SortPairs(Tie tie, uint32_t* rows, int row_bits, const auto& digit_of) {
    const auto buffer = AllocateArray<Pair>(tie.size);
    Pair* pairs = buffer.get();
    ForEachIndex(tie.size,
                 [&](size_t i) { pairs[i] = Pair{digit_of(rows[i])} << row_bits | rows[i]; });
    const Level& level = levels_[tie.level];
    if (!std::is_sorted(pairs, pairs + tie.size))
      SortByDigits(pairs, tie.size, row_bits, level.bits);
    const Pair row_mask = (Pair{1} << row_bits) - 1;
    for (size_t i = 0; i < tie.size; ++i) rows[i] = static_cast<uint32_t>(pairs[i] & row_mask);

    const bool last_level = tie.level + 1 == levels_.size();
    if (last_level && level.strings.empty()) return;
    for (size_t begin = 0, end = 1; begin < tie.size; begin = end++) {
      while (end < tie.size && (pairs[end] ^ pairs[begin]) <= row_mask) ++end;
      if (end - begin == 1) continue;
      CountWork(1);
      if (!level.strings.empty() &&
          level.strings[rows[begin]].size() >= (tie.depth + 1) * kDigitBytes) {
        ties_.push_back({tie.begin + begin, end - begin, tie.level, tie.depth + 1});
      } else if (!last_level) {
        ties_.push_back({tie.begin + begin, end - begin, tie.level + 1, 0});
      }
    }
  }

  size_t rows_;
  const std::function<void()>& poll_;
  size_t unpolled_rows_ = 0;
  std::vector<Level> levels_;
  std::vector<Vector> sort_keys_;
  std::vector<Tie> ties_;
};

bool IsInOrder(const Vector& column, const OrderKey& key) {
  if (!HasBounds(column) || column.constant || column.nulls || column.dictionary ||
      !OrdersAsHeld(key.type))
    return false;
  return VisitInteger(column.layout, [&]<typename T>(T) {
    const std::span values(column.values<T>(), column.size);
    return key.descending ? std::ranges::is_sorted(values, std::greater())
                          : std::ranges::is_sorted(values);
  });
}

}  // namespace

Selection SortRows(const Batch& batch, std::span<const OrderKey> keys, size_t limit,
                   const std::function<void()>& poll) {
  if (batch.rows() > UINT32_MAX) {
    throw SqlError(SqlState::kProgramLimitExceeded, "cannot sort more than {} rows on one node",
                   UINT32_MAX);
  }
  RowSorter sorter(batch.rows(), poll);
  if (batch.rows() > 1) {
    // Rows that tie keep their order, which is often that of a last key such as a time.
    while (!keys.empty() && IsInOrder(batch.column(keys.back().position), keys.back()))
      keys = keys.first(keys.size() - 1);
    for (const OrderKey& key : keys) sorter.AddKey(batch.column(key.position), key);
  }
  return sorter.Sort(limit);
}

}  // namespace threescore
