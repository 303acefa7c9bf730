// Floats as integers in SQL's order, so that integer kernels can compare them.
#pragma once

#include <bit>
#include <cstdint>

namespace threescore {

// Both zeros give one key, and every NaN the highest.
inline int64_t FloatOrderKey(double x) {
  const auto bits = std::bit_cast<int64_t>(x + 0.0);
  return x != x ? INT64_MAX : bits ^ (bits >> 63 & INT64_MAX);
}

}  // namespace threescore
