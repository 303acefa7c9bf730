// The ranges of the number types, and the errors for leaving them.
#pragma once

#include <cstdint>

#include "engine/types/type.h"

namespace threescore {

// The least and greatest value of an integer type. The other types that are held as integers are
// given int64's.
constexpr int64_t MinOf(TypeId id) {
  return id == TypeId::kInt2 ? INT16_MIN : id == TypeId::kInt4 ? INT32_MIN : INT64_MIN;
}
constexpr int64_t MaxOf(TypeId id) { return -(MinOf(id) + 1); }

// "integer out of range" and the like: 22003, or 22008 for dates, times and intervals.
[[noreturn]] void ThrowOutOfRange(TypeId id);
[[noreturn]] void ThrowDivisionByZero();
// "value out of range: overflow", and its twin.
[[noreturn]] void ThrowFloatOverflow();
[[noreturn]] void ThrowFloatUnderflow();

}  // namespace threescore
