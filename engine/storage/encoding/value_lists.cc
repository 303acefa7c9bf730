#include "engine/storage/encoding/value_lists.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/integers.h"
#include "engine/storage/hashing.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// The lists stay in memory while their file is open.
constexpr size_t kMostLists = 16384, kMostValues = 32768;
constexpr size_t kLongestList = 128;
constexpr size_t kSampleRows = 4096;
// Of sampled rows with the same key. Fewer say too little.
constexpr size_t kLeastPairs = 256;
// Columns that belong together mostly stand near each other. It keeps a wide table's search linear.
constexpr size_t kFarthestKey = 24;

bool HoldsIntegers(const Vector& column) {
  return column.layout <= Layout::kInt64 && !column.constant;
}

uint64_t Width(IntRange range) { return static_cast<uint64_t>(range.max) - range.min; }

// The list of each row. Requires keys from `least` on that have one.
std::shared_ptr<uint32_t> ListsOfRows(const Vector& keys, int64_t least, size_t lists) {
  auto rows = AllocateArray<uint32_t>(keys.size);
  uint32_t* out = rows.get();
  VisitInteger(keys.layout, [&]<typename T>(T) {
    ForEachRow(keys.size, [=, in = keys.values<T>()](size_t i) {
      out[i] = static_cast<uint32_t>(in[i]) - static_cast<uint32_t>(least);
    });
  });
  if (const uint8_t* nulls = keys.nulls.get()) {
    ForEachRow(keys.size, [=](size_t i) { out[i] = nulls[i] != 0 ? lists - 1 : out[i]; });
  }
  return rows;
}

Selection SampleOf(size_t rows) {
  const size_t count = std::min(rows, kSampleRows), stride = rows / count;
  auto sample = AllocateArray<uint32_t>(count);
  for (size_t i = 0; i < count; ++i) sample.get()[i] = i * stride + HashWord(i) % stride;
  return {std::move(sample), count};
}

// Pairs each sampled row with the last before it that has the same key.
std::vector<std::pair<uint16_t, uint16_t>> PairsOf(const Vector& keys) {
  const size_t lists = Width(keys.bounds) + 2;
  const auto list_of = ListsOfRows(keys, keys.bounds.min, lists);
  std::vector<int> last(lists, -1);
  std::vector<std::pair<uint16_t, uint16_t>> pairs;
  for (int row = 0; row < static_cast<int>(keys.size); ++row) {
    const int before = std::exchange(last[list_of.get()[row]], row);
    if (before >= 0) pairs.emplace_back(before, row);
  }
  return pairs;
}

struct Candidate {
  double saved_bits, rank_bits;
  size_t column, key;
};

// If one pair in n agrees, a list has about n values.
std::vector<Candidate> FindCandidates(std::span<const Vector> columns, double least_bits) {
  const Selection sample = SampleOf(columns.front().size);
  std::vector<Vector> sampled(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!HoldsIntegers(columns[i])) continue;
    sampled[i] = Take(columns[i], sample);
    const IntRange bounds = ExactBounds(sampled[i]);
    sampled[i] = ConvertWidth(sampled[i], Layout::kInt64);
    sampled[i].bounds = bounds;
  }
  std::vector<Candidate> candidates;
  for (size_t key = 0; key < columns.size(); ++key) {
    if (sampled[key].size == 0 || Width(sampled[key].bounds) >= kMostLists - 1) continue;
    const auto pairs = PairsOf(sampled[key]);
    if (pairs.size() < kLeastPairs) continue;
    const size_t end = std::min(columns.size(), key + kFarthestKey + 1);
    for (size_t column = key - std::min(key, kFarthestKey); column < end; ++column) {
      if (column == key || sampled[column].size == 0) continue;
      const double packed_bits = std::bit_width(Width(sampled[column].bounds));
      if (packed_bits < least_bits) continue;
      const int64_t* values = sampled[column].values<int64_t>();
      const double agreeing = std::ranges::count_if(
          pairs, [=](const auto& pair) { return values[pair.first] == values[pair.second]; });
      if (agreeing * kLongestList < 2 * pairs.size()) continue;
      const double rank_bits = std::log2(pairs.size() / agreeing);
      if (packed_bits - rank_bits < least_bits) continue;
      candidates.push_back({packed_bits - rank_bits, rank_bits, column, key});
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::tuple(-candidate.saved_bits, candidate.column, candidate.key);
  });
  return candidates;
}

// Numbers the values of each list in the order of their arrival.
class Ranks {
 public:
  struct Entry {
    int64_t value;
    uint32_t row;  // The first that has it.
    uint16_t list;
    uint8_t rank;
  };

  explicit Ranks(size_t lists) : lengths(lists), slots_(4 * kMostValues, -1) {}

  // Negative if there is no room for it.
  int RankOf(uint32_t list, int64_t value, uint32_t row) {
    constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
    for (size_t slot = (value + (uint64_t{list} << 40)) * kMultiplier >> 44;; ++slot) {
      int16_t& index = slots_[slot % (4 * kMostValues)];
      if (index < 0) {
        if (entries.size() == kMostValues || lengths[list] == kLongestList) return -1;
        index = static_cast<int16_t>(entries.size());
        entries.push_back(
            {value, row, static_cast<uint16_t>(list), static_cast<uint8_t>(lengths[list]++)});
      }
      const Entry& entry = entries[index];
      if (entry.value == value && entry.list == list) return entry.rank;
    }
  }

  std::vector<uint32_t> lengths;
  std::vector<Entry> entries;

 private:
  std::vector<int16_t> slots_;
};

}  // namespace

std::vector<std::optional<size_t>> ChooseKeys(std::span<const Vector> columns, double least_bits,
                                              const std::function<double(size_t)>& plain_bits) {
  std::vector<std::optional<size_t>> keys(columns.size());
  if (columns.size() < 2) return keys;
  std::vector<bool> is_key(columns.size()), is_tried(columns.size());
  for (const Candidate& candidate : FindCandidates(columns, least_bits)) {
    const size_t column = candidate.column;
    if (is_key[column] || is_tried[column] || keys[candidate.key]) continue;
    is_tried[column] = true;
    if (plain_bits(column) - candidate.rank_bits < least_bits) continue;
    keys[column] = candidate.key;
    is_key[candidate.key] = true;
  }
  return keys;
}

std::optional<ValueLists::Ranked> ValueLists::Rank(const Vector& values, const Vector& keys) {
  const IntRange range = ExactBounds(keys);
  if (Width(range) >= kMostLists - 1) return std::nullopt;
  const size_t count = Width(range) + 2;
  const auto list_of = ListsOfRows(keys, range.min, count);
  const uint8_t* nulls = values.nulls.get();

  Ranks ranks(count);
  Ranked result{.ranks = values};
  const auto numbers = AllocateArray<int8_t>(values.size);
  const bool fits = VisitInteger(values.layout, [&]<typename T>(T) {
    const T* in = values.values<T>();
    int8_t* out = numbers.get();
    for (uint32_t row = 0; row < values.size; ++row) {
      const bool is_null = nulls != nullptr && nulls[row] != 0;
      out[row] = static_cast<int8_t>(is_null ? 0 : ranks.RankOf(list_of.get()[row], in[row], row));
      if (out[row] < 0) return false;
    }
    return true;
  });
  if (!fits || ranks.entries.empty()) return std::nullopt;
  result.ranks.layout = Layout::kInt8;
  result.ranks.data = numbers;
  result.ranks.bounds = {0, std::ranges::max(ranks.lengths) - 1};

  ValueLists& lists = result.lists;
  lists.least_key_ = range.min;
  lists.starts_.resize(count + 1);
  std::partial_sum(ranks.lengths.begin(), ranks.lengths.end(), lists.starts_.begin() + 1);
  auto rows = AllocateArray<uint32_t>(ranks.entries.size());
  for (const Ranks::Entry& entry : ranks.entries) {
    rows.get()[lists.starts_[entry.list] + entry.rank] = entry.row;
  }
  lists.values_ = Take(values, {std::move(rows), ranks.entries.size()});
  lists.values_.nulls = lists.values_.display_scales = nullptr;
  return result;
}

void ValueLists::Encode(const Type& type, Compression compression, ByteWriter& writer) const {
  std::vector<int64_t> lengths(starts_.size() - 1);
  for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = starts_[i + 1] - starts_[i];
  writer.Write(least_key_);
  writer.Write(lengths.size());
  EncodeIntegers(lengths, writer, compression);
  EncodeVector(type, values_, values_.dictionary, writer, compression);
}

ValueLists ValueLists::Decode(const Type& type, const SharedDictionary& shared,
                              ByteReader& reader) {
  ValueLists lists;
  reader.ReadInto(lists.least_key_);
  lists.starts_ = {0};
  for (const uint64_t length : DecodeIntegers(reader, ReadAtMost(reader, kMostLists))) {
    RequireWellFormed(length <= kLongestList);
    lists.starts_.push_back(lists.starts_.back() + length);
  }
  RequireWellFormed(lists.starts_.back() > 0 && lists.starts_.back() <= kMostValues);
  lists.values_ = DecodeVector(type, lists.starts_.back(), shared, reader);
  RequireWellFormed(HoldsIntegers(lists.values_));
  return lists;
}

// The slot of a NULL holds a neighbour's rank, which may lie past the end of its own list.
Vector ValueLists::ValuesOf(const Vector& ranks, const Vector& keys) const {
  const size_t count = starts_.size() - 1;
  RequireWellFormed(HoldsIntegers(keys) && ranks.layout == Layout::kInt8 && ranks.bounds.min >= 0 &&
                    ranks.scale == values_.scale);
  const auto rows = ListsOfRows(keys, least_key_, count);
  ForEachRow(keys.size,
             [out = rows.get(), in = ranks.values<uint8_t>(), starts = starts_.data(),
              last_list = static_cast<uint32_t>(count - 1), last = starts_.back() - 1](size_t i) {
               out[i] = std::min(starts[std::min(out[i], last_list)] + in[i], last);
             });
  Vector result = Narrow(Take(values_, {rows, keys.size}));
  result.nulls = ranks.nulls;
  result.display_scales = ranks.display_scales;
  return result;
}

size_t ValueLists::MemoryBytes() const {
  return starts_.size() * sizeof(uint32_t) + values_.MemoryBytes();
}

}  // namespace threescore
