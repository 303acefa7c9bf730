// + - * / % on numeric. Each tries narrow integers, then 128 bits, then the Numeric class.
#pragma once

#include <optional>

#include "engine/functions/function.h"

namespace threescore {

// Both take integers too. They skip the rows of `nulls`, which may be null, and set no NULLs.
Vector MultiplyNumerics(const Vector& a, const Vector& b, const uint8_t* nulls);
Vector DivideNumerics(const Vector& a, const Vector& b, const uint8_t* nulls);

// Runs a function of integers on the first `count` arguments, as whole numbers of one unit that
// are below 2^62. Nullopt if there is no such unit.
std::optional<Vector> RunOnUnscaled(const Call& call, size_t count, Vector (*run)(const Call&));

}  // namespace threescore
