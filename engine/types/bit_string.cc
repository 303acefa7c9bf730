#include "engine/types/bit_string.h"

#include <charconv>

#include "engine/base/error.h"
#include "engine/types/utf8.h"

namespace threescore {

std::string ParseBits(std::string_view text) {
  const bool is_hex = text.starts_with('x') || text.starts_with('X');
  if (is_hex || text.starts_with('b') || text.starts_with('B')) text.remove_prefix(1);
  const int width = is_hex ? 4 : 1;
  std::string bits;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned digit = 0;
    if (std::from_chars(&text[i], &text[i] + 1, digit, 1 << width).ec != std::errc()) {
      throw SqlError(SqlState::kInvalidTextRepresentation, "\"{}\" is not a valid {} digit",
                     FirstCharacters(text.substr(i), 1), is_hex ? "hexadecimal" : "binary");
    }
    for (int bit = width; bit-- > 0;) bits += static_cast<char>('0' + (digit >> bit & 1));
  }
  return bits;
}

std::string PackBits(std::string_view bits) {
  std::string bytes((bits.size() + 7) / 8, '\0');
  for (size_t i = 0; i < bits.size(); ++i) bytes[i / 8] |= (bits[i] & 1) << (7 - i % 8);
  return bytes;
}

std::string UnpackBits(std::string_view bytes, size_t count) {
  std::string bits(count, '0');
  for (size_t i = 0; i < count; ++i) bits[i] += bytes[i / 8] >> (7 - i % 8) & 1;
  return bits;
}

std::string FitBits(const Type& type, std::string bits, Excess excess) {
  const auto length = static_cast<size_t>(type.typmod);
  if (bits.size() == length || (bits.size() < length && type.id == TypeId::kVarbit)) return bits;
  if (excess == Excess::kCut) {
    bits.resize(length, '0');
    return bits;
  }
  if (type.id == TypeId::kVarbit) {
    throw SqlError(SqlState::kStringDataRightTruncation,
                   "bit string too long for type bit varying({})", length);
  }
  throw SqlError(SqlState::kStringDataLengthMismatch,
                 "bit string length {} does not match type bit({})", bits.size(), length);
}

}  // namespace threescore
