// Sums and products of integers of up to 64 bits, without checks: the inputs' bounds give the
// result's, and with them its narrowest layout. Scales and NULLs are left to the caller.
#pragma once

#include <optional>

#include "engine/vector/vector.h"

namespace threescore {

// Each gives nullopt unless it can prove that every result lies within `allowed`.

// a * a_factor + b * b_factor
std::optional<Vector> NarrowSum(const Vector& a, int64_t a_factor, const Vector& b,
                                int64_t b_factor, IntRange allowed);
std::optional<Vector> NarrowProduct(const Vector& a, const Vector& b, IntRange allowed);

}  // namespace threescore
