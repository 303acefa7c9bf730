#pragma once

#include "engine/vector/vector.h"

namespace threescore {

// Numeric::Round for a vector of numerics or integers, in any form. Leaves the NULLs to the caller.
Vector RoundNumerics(const Vector& numerics, int scale, Numeric::Rounding rounding);

}  // namespace threescore
