#include "engine/storage/encoding/dictionary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "engine/storage/hashing.h"
#include "engine/types/utf8.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// A string's first bytes, filled up with zeros. Hashing and comparing these takes no branch on the
// length, which would be mispredicted. Reads past the string's end, as a vector allows.
struct Head {
  static constexpr size_t kWords = 3, kBytes = kWords * sizeof(uint64_t);

  explicit Head(std::string_view string) {
    static constexpr std::array<uint64_t, 2 * kWords> kOnesThenZeros = {UINT64_MAX, UINT64_MAX,
                                                                        UINT64_MAX};
    const char* mask_bytes = reinterpret_cast<const char*>(kOnesThenZeros.data()) + kBytes -
                             std::min(string.size(), kBytes);
    const char* bytes = string.empty() ? mask_bytes : string.data();
    for (size_t i = 0; i < kWords; ++i) {
      uint64_t mask = 0;
      std::memcpy(&words[i], bytes + i * sizeof mask, sizeof mask);
      std::memcpy(&mask, mask_bytes + i * sizeof mask, sizeof mask);
      words[i] &= mask;
    }
  }

  uint64_t Hash() const {
    return HashWord(words[0] + words[1] * 0xd6e8feb86659fd93 + words[2] * 0xa0761d6478bd642f);
  }
  bool operator==(const Head& other) const {
    return ((words[0] ^ other.words[0]) | (words[1] ^ other.words[1]) |
            (words[2] ^ other.words[2])) == 0;
  }

  std::array<uint64_t, kWords> words;
};

// Numbers distinct strings in the order of their arrival. It does not copy them.
class StringCodes {
 public:
  explicit StringCodes(size_t most_entries) : slots_(std::bit_ceil(8 * most_entries + 8), -1) {}

  [[gnu::always_inline]] int32_t CodeOf(std::string_view string) {
    const Head head(string);
    const bool is_short = string.size() <= Head::kBytes;
    for (size_t slot = is_short ? head.Hash() : HashBytes(string);; ++slot) {
      int32_t& code = slots_[slot & (slots_.size() - 1)];
      if (code < 0) [[unlikely]]
        return code = Add(string);
      const Entry& entry = entries_[code];
      if (entry.head == head && entry.string.size() == string.size() &&
          (is_short || entry.string == string))
        return code;
    }
  }

  size_t size() const { return entries_.size(); }

  Vector Entries() const {
    StringBuilder builder(size());
    for (const Entry& entry : entries_) builder.AddRow(entry.string);
    return builder.Finish();
  }

 private:
  struct Entry {
    Head head;
    std::string_view string;
  };

  [[gnu::noinline]] int32_t Add(std::string_view string) {
    entries_.push_back({Head(string), string});
    return static_cast<int32_t>(entries_.size() - 1);
  }

  std::vector<int32_t> slots_;
  std::vector<Entry> entries_;
};

Vector WithDictionary(Vector codes, Vector entries) {
  codes.bounds = {0, static_cast<int64_t>(entries.size) - 1};
  codes.dictionary = std::make_shared<Vector>(std::move(entries));
  return ConvertWidth(codes, NarrowestLayout(codes.bounds));
}

}  // namespace

std::optional<Vector> TryDictionary(const Vector& strings, size_t most_entries) {
  // If they will fit, then of the first most_entries / 4 about one in eight is a repeat.
  constexpr size_t kLeastToJudge = 1024, kRowsPerRepeat = 32;
  const size_t judged_row = std::max(kLeastToJudge, most_entries / 4);
  StringCodes table(std::min(most_entries, strings.size));
  Vector codes = Vector::Allocate(Layout::kInt32, strings.size);
  const auto* in = strings.values<std::string_view>();
  const uint8_t* nulls = strings.nulls.get();
  auto* out = codes.mutable_values<int32_t>();
  for (size_t row = 0; row < strings.size; ++row) {
    out[row] = nulls != nullptr && nulls[row] != 0 ? 0 : table.CodeOf(in[row]);
    if (table.size() > most_entries) return std::nullopt;
    if (row == judged_row && table.size() > row - row / kRowsPerRepeat) return std::nullopt;
  }
  if (table.size() == 0) table.CodeOf("");
  codes.nulls = strings.nulls;
  return WithDictionary(std::move(codes), table.Entries());
}

Vector SortDictionary(const Type& type, const Vector& codes) {
  const auto* entries = codes.dictionary->values<std::string_view>();
  std::vector<uint8_t> used(codes.dictionary->size);
  VisitInteger(codes.layout, [&]<typename T>(T) {
    const T* in = codes.values<T>();
    const uint8_t* nulls = codes.nulls.get();
    uint8_t* marks = used.data();
    for (size_t row = 0, rows = codes.size; row < rows; ++row) {
      if (nulls == nullptr || nulls[row] == 0) marks[in[row]] = 1;
    }
  });
  std::vector<uint32_t> order;
  for (size_t entry = 0; entry < used.size(); ++entry) {
    if (used[entry] != 0) order.push_back(entry);
  }
  std::ranges::sort(order, {}, [&](uint32_t entry) {
    return std::pair(ComparedPart(type, entries[entry]), entries[entry].size());
  });

  StringBuilder sorted(order.size());
  std::vector<int32_t> new_codes(used.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || entries[order[i]] != entries[order[i - 1]]) sorted.AddRow(entries[order[i]]);
    new_codes[order[i]] = static_cast<int32_t>(sorted.rows() - 1);
  }
  if (order.empty()) sorted.AddRow("");

  Vector result = Vector::Allocate(codes.layout, codes.size);
  VisitInteger(codes.layout, [&]<typename T>(T) {
    std::transform(codes.values<T>(), codes.values<T>() + codes.size, result.mutable_values<T>(),
                   [table = new_codes.data()](T code) { return static_cast<T>(table[code]); });
  });
  result.nulls = codes.nulls;
  return WithDictionary(std::move(result), sorted.Finish());
}

std::string_view ComparedPart(const Type& type, std::string_view string) {
  return type.id == TypeId::kBpchar ? WithoutPadding(string) : string;
}

}  // namespace threescore
