// The rules for places and lengths that strings of characters and of bytes share.
#pragma once

#include <algorithm>
#include <cstdint>

namespace threescore {

[[noreturn]] void ThrowNegativeLength();

// What is left of `count` once the places before the first are taken off.
inline int64_t SubstringLength(int64_t start, int64_t count) {
  if (count < 0) ThrowNegativeLength();
  return std::max<int64_t>(count + std::min<int64_t>(start - 1, 0), 0);
}

void CheckOverlay(int64_t start, int64_t count);

}  // namespace threescore
