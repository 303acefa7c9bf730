#include "engine/types/json/json_text.h"

#include <array>
#include <bit>
#include <cstring>

namespace threescore {
namespace {

const char* SkipSpace(const char* next) {
  while (IsJsonSpace(*next)) ++next;
  return next;
}

// Takes the place of the opening quote, and gives the one after the closing quote.
const char* SkipString(const char* next, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto first_zero_byte = [](uint64_t word) { return (word - kOnes) & ~word & kOnes << 7; };
  for (++next;; next += *next == '\\' ? 2 : 1) {
    for (uint64_t word = 0; end - next >= 8; next += 8) {
      std::memcpy(&word, next, 8);
      const uint64_t stops =
          first_zero_byte(word ^ kOnes * '"') | first_zero_byte(word ^ kOnes * '\\');
      if (stops == 0) continue;
      next += std::countr_zero(stops) / 8;
      break;
    }
    if (*next == '"') return next + 1;
  }
}

// Requires a value within a container.
const char* SkipValue(const char* next, const char* end) {
  if (*next == '"') return SkipString(next, end);
  if (*next != '[' && *next != '{') {
    while (*next != ',' && *next != ']' && *next != '}' && !IsJsonSpace(*next)) ++next;
    return next;
  }
  static constexpr auto kDepthChange = [] {
    std::array<int8_t, 256> changes{};
    changes['['] = changes['{'] = 1;
    changes[']'] = changes['}'] = -1;
    return changes;
  }();
  int depth = 0;
  do {
    depth += kDepthChange[static_cast<uint8_t>(*next)];
    next = *next == '"' ? SkipString(next, end) : next + 1;
  } while (depth > 0);
  return next;
}

}  // namespace

JsonText::JsonText(std::string_view text) : text_(text) {
  while (!text_.empty() && IsJsonSpace(text_.front())) text_.remove_prefix(1);
  while (!text_.empty() && IsJsonSpace(text_.back())) text_.remove_suffix(1);
}

JsonKind JsonText::kind() const {
  using enum JsonKind;
  const char first = text_.empty() ? 'n' : text_[0];
  if (first == '{' || first == '[') return first == '{' ? kObject : kArray;
  if (first == '"' || first == 'n') return first == '"' ? kString : kNull;
  return first == 't' || first == 'f' ? kBoolean : kNumber;
}

bool JsonText::Step(const char*& next, std::string_view& escaped_key, JsonText& value) const {
  const char* const last = &text_.back();
  if (next != last) next = SkipSpace(next + 1);
  if (next == last) return false;
  if (*last == '}') {
    const char* const key_end = SkipString(next, last);
    escaped_key = {next + 1, key_end - 1};
    next = SkipSpace(SkipSpace(key_end) + 1);
  }
  value.text_ = {next, SkipValue(next, last)};
  next = SkipSpace(value.text_.end());
  return true;
}

std::string_view JsonText::Unescaped(std::string_view escaped, std::string& scratch) {
  if (escaped.find('\\') == std::string_view::npos) return escaped;
  scratch.clear();
  AppendUnescaped(escaped, scratch);
  return scratch;
}

size_t JsonText::size() const {
  size_t count = 0;
  std::string_view key;
  JsonText value;
  for (const char* next = text_.data(); Step(next, key, value);) ++count;
  return count;
}

std::optional<JsonText> JsonText::Find(std::string_view key) const {
  if (kind() != JsonKind::kObject) return std::nullopt;
  const bool has_escapes = text_.find('\\') != std::string_view::npos;
  std::optional<JsonText> found;
  std::string scratch;
  std::string_view name;
  JsonText value;
  for (const char* next = text_.data(); Step(next, name, value);) {
    if ((has_escapes ? Unescaped(name, scratch) : name) == key) found = value;
  }
  return found;
}

std::optional<JsonText> JsonText::At(int64_t index) const {
  if (kind() != JsonKind::kArray) return std::nullopt;
  if (index < 0) index += static_cast<int64_t>(size());
  std::string_view key;
  JsonText value;
  for (const char* next = text_.data(); index >= 0 && Step(next, key, value); --index) {
    if (index == 0) return value;
  }
  return std::nullopt;
}

std::string_view JsonText::AsText(std::string& scratch) const {
  if (kind() != JsonKind::kString) return text_;
  return Unescaped(text_.substr(1, text_.size() - 2), scratch);
}

}  // namespace threescore
