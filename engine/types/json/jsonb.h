// The form in which jsonb is held and stored. Each part of a value is itself a value in this form,
// so extracting one copies nothing.
//
//   null      no bytes, which also makes the slot of a NULL row harmless
//   string    tag, the UTF-8 bytes
//   number    tag, the text that numeric prints
//   boolean   tag
//   array     tag, count, the end of each element, the elements
//   object    tag, count, the end of each key and then of each value, the keys, the values
//
// A tag's low 3 bits are the JsonKind. The rest is a boolean's truth, or how many bytes (1, 2 or 4,
// little endian) a container's count and ends take. Ends count from the first element or key. Keys
// are distinct, and sorted by length and then by bytes. So {"a": [true]} is
//
//   0d 01 01 05 'a' 0c 01 01 0b
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/json/json.h"

namespace threescore {

class Cancellation;

inline constexpr int kJsonbKindBits = 3;

// The order of an object's keys.
inline bool JsonbKeyPrecedes(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// A view of one value. JsonText has the same members for the text of a json.
class Jsonb {
 public:
  Jsonb() = default;
  explicit Jsonb(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  JsonKind kind() const {
    return static_cast<JsonKind>(bytes_.empty() ? 0 : bytes_[0] & ((1 << kJsonbKindBits) - 1));
  }
  bool truth() const { return detail() != 0; }
  // Of a string or number.
  std::string_view text() const { return {bytes_.data() + 1, bytes_.size() - 1}; }

  // These require a container, and an index below its size. Value is an element's or a member's.
  size_t size() const { return Word(0); }
  std::string_view Key(size_t index) const { return Item(index); }
  Jsonb Value(size_t index) const {
    return Jsonb(Item(kind() == JsonKind::kObject ? size() + index : index));
  }
  // Calls visit(key, value) for each member, or with an empty key for each element.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    const bool has_keys = kind() == JsonKind::kObject;
    for (size_t i = 0; i < size(); ++i) visit(has_keys ? Key(i) : std::string_view(), Value(i));
  }

  // Both give nullopt for a value of another kind. A negative index counts from the end.
  std::optional<Jsonb> Find(std::string_view key) const;
  std::optional<Jsonb> At(int64_t index) const;

  // What ->> gives: a view of this value's bytes if it is there, or else of `scratch`.
  std::string_view AsText(std::string& scratch) const;

 private:
  size_t detail() const { return bytes_[0] >> kJsonbKindBits; }

  size_t Word(size_t index) const {
    const char* const words = bytes_.data() + 1;
    const auto read = [&]<typename T>(T word) {
      std::memcpy(&word, words + index * sizeof word, sizeof word);
      return size_t{word};
    };
    return detail() == 1 ? read(uint8_t{}) : detail() == 2 ? read(uint16_t{}) : read(uint32_t{});
  }

  std::string_view Item(size_t index) const {
    const size_t words = 1 + (kind() == JsonKind::kObject ? 2 * size() : size());
    const size_t start = index > 0 ? Word(index) : 0;
    return {bytes_.data() + 1 + words * detail() + start, Word(index + 1) - start};
  }

  template <typename Width>
  std::optional<Jsonb> FindWith(std::string_view key) const;

  std::string_view bytes_;
};

// Of the decimals of a number's text. Equal numbers then have equal texts.
std::string_view WithoutTrailingZeros(std::string_view number);

enum class JsonLayout : uint8_t { kOneLine, kIndented };
void AppendJsonbText(Jsonb value, std::string& out, JsonLayout layout = JsonLayout::kOneLine);

// Appends bytes whose memcmp order and equality are jsonb's. No key is a prefix of another.
void AppendJsonbKey(Jsonb value, std::string& key);

// Negative, zero or positive.
int CompareJsonb(Jsonb a, Jsonb b);

// The operator @>. It is quadratic in the lengths of arrays, so it polls.
bool JsonbContains(Jsonb whole, Jsonb part, const Cancellation* cancellation = nullptr);

}  // namespace threescore
