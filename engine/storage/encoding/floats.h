// Floats, bit for bit. Those that people typed are mostly short decimals, and are kept as integers.
//
//   floats(n) := 0 ints(n)                   each double's bits
//              | 1 decimals:varint ints(n)   integer / 10^decimals, divided as doubles
//              | 2 decimals:varint ints(n)   the same, then rounded to float precision
#pragma once

#include <span>

#include "engine/storage/encoding/integers.h"

namespace threescore {

// Both take the doubles as their bits.
void EncodeFloats(std::span<const int64_t> bits, ByteWriter& writer, Compression compression);
IntegerBuffer DecodeFloats(ByteReader& reader, size_t count);

}  // namespace threescore
