#include "engine/types/json/json.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <cstring>
#include "engine/base/error.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/", kEscapeLetters = "\"\\bfnrt/";

[[noreturn]] void ThrowBadSurrogate(std::string_view detail) {
  throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input syntax for type json")
      .Detail("{}", detail);
}

char32_t TakeFourHexDigits(std::string_view& text) {
  uint32_t unit = 0;
  std::from_chars(text.begin(), text.begin() + 4, unit, 16);
  text.remove_prefix(4);
  return unit;
}

// Starts after \u.
char32_t TakeUnicodeEscape(std::string_view& text) {
  constexpr std::string_view kLoneHalf = "Unicode low surrogate must follow a high surrogate.";
  const auto is_high = [](char32_t unit) { return (unit & 0xfc00) == 0xd800; };
  const auto is_low = [](char32_t unit) { return (unit & 0xfc00) == 0xdc00; };
  const char32_t first = TakeFourHexDigits(text);
  if (first == 0) {
    throw SqlError(SqlState::kUntranslatableCharacter, "unsupported Unicode escape sequence")
        .Detail("\\u0000 cannot be converted to text.");
  }
  if (is_low(first)) ThrowBadSurrogate(kLoneHalf);
  if (!is_high(first)) return first;
  if (!TakeChar(text, '\\') || !TakeChar(text, 'u')) ThrowBadSurrogate(kLoneHalf);
  const char32_t second = TakeFourHexDigits(text);
  if (is_high(second))
    ThrowBadSurrogate("Unicode high surrogate must not follow a high surrogate.");
  if (!is_low(second)) ThrowBadSurrogate(kLoneHalf);
  return 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff);
}

// Takes the bytes at the start that a string holds without escapes, looking at eight at a time.
std::string_view TakePlain(std::string_view& string) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto any_below = [](uint64_t word, uint64_t limit) {
    return (word - kOnes * limit) & ~word & kOnes << 7;
  };
  const char* const start = string.begin();
  for (uint64_t word = 0; string.size() >= sizeof word; string.remove_prefix(sizeof word)) {
    std::memcpy(&word, string.data(), sizeof word);
    if ((any_below(word, ' ') | any_below(word ^ kOnes * '"', 1) |
         any_below(word ^ kOnes * '\\', 1)) != 0)
      break;
  }
  TakeWhile(string, [](uint8_t c) { return c >= ' ' && c != '"' && c != '\\'; });
  return {start, string.begin()};
}

}  // namespace

std::string_view JsonKindName(JsonKind kind) {
  static constexpr std::array<std::string_view, 6> kNames = {"null",    "string", "number",
                                                             "boolean", "array",  "object"};
  return kNames[static_cast<size_t>(kind)];
}

bool IsJsonNumber(std::string_view token) {
  TakeChar(token, '-');
  if (!TakeChar(token, '0') && TakeDigits(token).empty()) return false;
  if (TakeChar(token, '.') && TakeDigits(token).empty()) return false;
  if (TakeChar(token, 'e') || TakeChar(token, 'E')) {
    TakeSign(token);
    if (TakeDigits(token).empty()) return false;
  }
  return token.empty();
}

void CheckJsonDepth(int depth) {
  if (depth <= kMaxJsonDepth) return;
  throw SqlError(SqlState::kStatementTooComplex, "stack depth limit exceeded")
      .Detail("JSON nests at most {} levels deep.", kMaxJsonDepth);
}

void AppendJsonString(std::string_view string, std::string& out) {
  out += '"';
  for (out += TakePlain(string); !string.empty(); out += TakePlain(string)) {
    if (const size_t known = kEscapedCharacters.find(string[0]); known != std::string_view::npos) {
      (out += '\\') += kEscapeLetters[known];
    } else {
      out += fmt::format("\\u{:04x}", int{string[0]});
    }
    string.remove_prefix(1);
  }
  out += '"';
}

void AppendUnescaped(std::string_view escaped, std::string& out) {
  for (size_t backslash = 0; (backslash = escaped.find('\\')) != std::string_view::npos;) {
    out += escaped.substr(0, backslash);
    const char letter = escaped[backslash + 1];
    escaped.remove_prefix(backslash + 2);
    if (letter == 'u') {
      AppendCodePoint(TakeUnicodeEscape(escaped), out);
    } else {
      out += kEscapedCharacters[kEscapeLetters.find(letter)];
    }
  }
  out += escaped;
}

}  // namespace threescore
