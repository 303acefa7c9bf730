// What the readers of text forms share.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/type.h"

namespace threescore {

// These know only ASCII, whatever the locale.
constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr char UpperAscii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
std::string LowerAscii(std::string_view text);
std::string UpperAscii(std::string_view text);

// Each removes from the start of `text` what it matches.
template <typename Predicate>
std::string_view TakeWhile(std::string_view& text, Predicate matches) {
  size_t count = 0;
  while (count < text.size() && matches(text[count])) ++count;
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(count);
  return taken;
}
inline std::string_view TakeDigits(std::string_view& text) { return TakeWhile(text, IsDigit); }
inline bool TakeChar(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}
// Takes a plus or a minus, if there is one. True for a minus.
inline bool TakeSign(std::string_view& text) { return !TakeChar(text, '+') && TakeChar(text, '-'); }

std::string_view TrimSpaces(std::string_view text);

// The value of decimal digits. One beyond 10^20 is given as 10^20, which fits no integer type.
Int128 DigitsValue(std::string_view digits);

// "invalid input syntax for type integer": 22P02, or 22007 for dates, times and intervals.
[[noreturn]] void ThrowInvalidSyntax(TypeId type, std::string_view text);

}  // namespace threescore
