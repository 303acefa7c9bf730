// Unsigned integers in 1 to 64 bits each. Value i goes to lane i % 8. Each lane is a stream of
// 64-bit words, filled from the low bit, and the lanes' words are interleaved. So all eight lanes
// shift alike, and one loop is SIMD at any width.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace threescore {

size_t PackedBytes(size_t count, int bits);

// Each touches `values` up to the next multiple of 8. What PackBits finds there is not stored.
void PackBits(const uint64_t* values, size_t count, int bits, char* packed);
void UnpackBits(std::string_view packed, size_t count, int bits, uint64_t* values);

}  // namespace threescore
