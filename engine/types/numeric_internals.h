// A finite Numeric as a GMP integer and a scale. Only for the files that implement Numeric.
#pragma once

#include <gmpxx.h>

#include "engine/types/numeric.h"

namespace threescore {

// PostgreSQL's limits.
inline constexpr int kMaxWholeDigits = 131'072;
inline constexpr int kMaxScale = 16'383;
// An inexact result gets at least this many significant digits, up to this scale.
inline constexpr int kMinSignificantDigits = 16;
inline constexpr int kMaxInexactScale = 1000;

struct Numeric::Big {
  mpz_class unscaled;  // If not finite: the sign, which is 0 for NaN.
  bool finite = true;
};

struct NumericInternals {
  // A negative scale is multiplied out. Throws 22003 beyond the limits.
  static Numeric Make(mpz_class unscaled, int scale);
  // The value times 10^scale. Requires scale >= numeric.scale().
  static mpz_class Unscaled(const Numeric& numeric, int scale);
  // The power of ten of the first significant digit. Requires a value other than zero.
  static int Exponent(const Numeric& numeric);

  // PostgreSQL holds numerics in base 10000, which shows in the scales of inexact results.
  struct LeadingGroup {
    int weight = 0;  // Its power of 10000.
    int value = 0;
  };
  static LeadingGroup Leading(const Numeric& numeric);
};

mpz_class BigPowerOfTen(int exponent);
[[noreturn]] void ThrowNumericOverflow();

}  // namespace threescore
