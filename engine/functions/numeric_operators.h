// + - * / % on numeric. Each tries narrow integers, then 128 bits, then the Numeric class.
#pragma once

#include "engine/vector/vector.h"

namespace threescore {

// Both take integers too. They skip the rows of `nulls`, which may be null, and set no NULLs.
Vector MultiplyNumerics(const Vector& a, const Vector& b, const uint8_t* nulls);
Vector DivideNumerics(const Vector& a, const Vector& b, const uint8_t* nulls);

}  // namespace threescore
