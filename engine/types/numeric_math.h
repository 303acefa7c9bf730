// Roots, powers, logarithms and divisors of numerics, rounded to the scales that PostgreSQL
// chooses.
#pragma once

#include <string_view>

#include "engine/types/numeric.h"

namespace threescore {

Numeric Sqrt(const Numeric& x);
// To that many decimals. Requires a finite number that is not negative.
Numeric SqrtToScale(const Numeric& x, int scale);
Numeric Exp(const Numeric& x);
Numeric Ln(const Numeric& x);
Numeric Log(const Numeric& base, const Numeric& x);
Numeric Power(const Numeric& base, const Numeric& exponent);
Numeric Gcd(const Numeric& a, const Numeric& b);
Numeric Lcm(const Numeric& a, const Numeric& b);
Numeric Factorial(int64_t n);

// The domains, which floats share. Each takes signs: -1, 0 or 1.
void CheckSqrtArgument(int sign);
void CheckLogArgument(int sign);
void CheckPowerArguments(int base_sign, int exponent_sign, bool whole_exponent);

}  // namespace threescore
