#include "engine/base/serial.h"

#include "engine/base/error.h"

namespace threescore {

void ByteWriter::WriteVarint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

uint64_t ByteReader::ReadVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(ReadRaw(1)[0]);
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  ThrowMalformed();
}

std::string_view ByteReader::ReadRaw(size_t size) {
  if (size > rest_.size()) ThrowMalformed();
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void ByteReader::ThrowMalformed() {
  throw SqlError(SqlState::kDataCorrupted, "encoded data is malformed or cut short");
}

}  // namespace threescore
