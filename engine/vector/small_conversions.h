// Conversions between doubles and 64-bit integers for loops that must be vectorised. AVX2 has none,
// but a double between 2^52 and 2^53 holds an integer in its low bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "engine/vector/vector.h"

namespace threescore {

inline constexpr double kIntegerCarrier = 0x1.8p52;

// No value within the bounds lies further from 0.
inline double Magnitude(IntRange bounds) {
  return std::max(-static_cast<double>(bounds.min), static_cast<double>(bounds.max));
}

// These two require a magnitude of at most 2^51.
inline double SmallToDouble(int64_t integer) {
  return std::bit_cast<double>(integer + std::bit_cast<uint64_t>(kIntegerCarrier)) -
         kIntegerCarrier;
}
inline int64_t NearestSmall(double real) {
  return static_cast<int64_t>(std::bit_cast<uint64_t>(real + kIntegerCarrier) -
                              std::bit_cast<uint64_t>(kIntegerCarrier));
}

inline double AnyToDouble(int64_t integer) {
  return SmallToDouble(integer >> 32) * 0x1p32 + SmallToDouble(integer & UINT32_MAX);
}

}  // namespace threescore
