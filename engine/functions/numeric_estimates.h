// Numeric functions whose results have about 17 digits. Each estimates all rows to about 24 in
// SIMD, and asks the Numeric class only about those where that leaves a digit or the scale in
// doubt.
#pragma once

#include "engine/functions/function.h"

namespace threescore {

Vector NumericSqrt(const Call& call);
Vector NumericExp(const Call& call);
Vector NumericLn(const Call& call);
// To the base 10, or to that of the first of two arguments.
Vector NumericLog(const Call& call);
Vector NumericPower(const Call& call);

// Casts from the floats to numeric, and back to float8. The caller must still apply a typmod.
Vector FloatsToNumerics(const Call& call);
Vector NumericsToDoubles(const Call& call);

}  // namespace threescore
