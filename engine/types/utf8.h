// Characters in text that is known to be valid UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

constexpr bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

// The bytes of the character that starts with `lead`.
constexpr size_t CharacterBytes(char lead) {
  const auto byte = static_cast<uint8_t>(lead);
  return 1 + (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
}

bool IsAscii(std::string_view text);
size_t CountCharacters(std::string_view text);

// The first `count` characters, or all if there are fewer.
inline std::string_view FirstCharacters(std::string_view text, size_t count) {
  if (count >= text.size()) return text;
  uint8_t seen = 0;
  for (size_t i = 0; i < count; ++i) seen |= text[i];
  if (seen < 0x80) return text.substr(0, count);
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end += CharacterBytes(text[end]);
  return text.substr(0, end);
}

// The longest run of whole characters at the start that has at most `bytes` bytes.
inline std::string_view ClipToBytes(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && IsContinuationByte(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

// What a char(n) is compared by.
inline std::string_view WithoutPadding(std::string_view text) {
  while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
  return text;
}

// Removes the first character of a text that is not empty, and returns its code point.
char32_t TakeCodePoint(std::string_view& text);
void AppendCodePoint(char32_t code_point, std::string& out);

}  // namespace threescore
