// Stored bytes are checked, not trusted: a checksum catches damage, and these catch the rest.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/base/serial.h"

namespace threescore {

static_assert(std::endian::native == std::endian::little, "Files hold words as memory does.");

// Throws XX001 unless it holds.
inline void RequireWellFormed(bool condition) {
  if (!condition) ByteReader::ThrowMalformed();
}

inline uint64_t ReadAtMost(ByteReader& reader, uint64_t most) {
  const uint64_t value = reader.ReadVarint();
  RequireWellFormed(value <= most);
  return value;
}

}  // namespace threescore
