#include "engine/types/utf8.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/text_form.h"

namespace threescore {
namespace {

// The bytes of the valid character at the start of `text`, or 0 if there is none.
size_t ValidCharacterBytes(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead != 0;
  const size_t bytes = CharacterBytes(text[0]);
  if (lead < 0xc2 || lead > 0xf4 || bytes > text.size()) return 0;
  if (!std::all_of(text.begin() + 1, text.begin() + bytes, IsContinuationByte)) return 0;
  constexpr char32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const char32_t code_point = TakeCodePoint(text);
  const bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
  return code_point < kLeastOfLength[bytes] || code_point > 0x10ffff || surrogate ? 0 : bytes;
}

[[noreturn]] void ThrowInvalidSequence(std::string_view text) {
  const size_t bytes = static_cast<uint8_t>(text[0]) >= 0xf8 ? 1 : CharacterBytes(text[0]);
  std::string listed;
  for (const char byte : text.substr(0, bytes)) {
    listed += fmt::format(" 0x{:02x}", static_cast<uint8_t>(byte));
  }
  throw SqlError(SqlState::kCharacterNotInRepertoire,
                 "invalid byte sequence for encoding \"UTF8\":{}", listed);
}

// Has no early exit, so that it is vectorised.
bool IsAsciiWithoutZero(std::string_view text) {
  uint8_t seen = 0;
  for (const char byte : text) seen |= byte | (byte - 1);
  return seen < 0x80;
}

}  // namespace

bool IsAscii(std::string_view text) {
  uint8_t seen = 0;
  for (const char byte : text) seen |= byte;
  return seen < 0x80;
}

size_t CountCharacters(std::string_view text) {
  uint32_t count = 0;  // No string passes 1 GB.
  for (const char byte : text) count += !IsContinuationByte(byte);
  return count;
}

char32_t TakeCodePoint(std::string_view& text) {
  const size_t bytes = CharacterBytes(text[0]);
  char32_t code_point = static_cast<uint8_t>(text[0]) & (bytes == 1 ? 0x7f : 0x7f >> bytes);
  for (size_t i = 1; i < bytes; ++i) code_point = code_point << 6 | (text[i] & 0x3f);
  text.remove_prefix(bytes);
  return code_point;
}

void AppendCodePoint(char32_t code_point, std::string& out) {
  constexpr uint8_t kLeadBits[] = {0, 0xc0, 0xe0, 0xf0};
  int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  out += static_cast<char>(kLeadBits[following] | code_point >> 6 * following);
  while (following-- > 0) out += static_cast<char>(0x80 | (code_point >> 6 * following & 0x3f));
}

void ValidateUtf8(std::string_view text) {
  constexpr size_t kChunkBytes = 512;
  while (!text.empty()) {
    const std::string_view chunk = text.substr(0, kChunkBytes);
    size_t valid = IsAsciiWithoutZero(chunk) ? chunk.size() : 0;
    while (valid < chunk.size()) {
      const size_t bytes = ValidCharacterBytes(text.substr(valid));
      if (bytes == 0) ThrowInvalidSequence(text.substr(valid));
      valid += bytes;
    }
    text.remove_prefix(valid);
  }
}

}  // namespace threescore
