#include "engine/types/numeric_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/base/error.h"
#include "engine/types/limits.h"
#include "engine/types/numeric_internals.h"

namespace threescore {
namespace {

using Internals = NumericInternals;

// Results are worked out with this many digits to spare.
constexpr int kGuardDigits = 24;
// Beyond this, PostgreSQL's e^x overflows or is zero.
constexpr double kMaxNaturalExponent = 6000;

Numeric One() { return {1, 0}; }

mp_bitcnt_t BitsFor(double digits) {
  return static_cast<mp_bitcnt_t>((std::max(digits, 0.0) + kGuardDigits) * 3.33);
}

mpf_class ToFloat(const Numeric& x, mp_bitcnt_t bits) {
  mpf_class real(Internals::Unscaled(x, x.scale()), bits);
  real /= mpf_class(BigPowerOfTen(x.scale()), bits);
  return real;
}

// Rounds in two steps, so that an exact half is still one after its trip through binary.
Numeric FromFloat(mpf_class real, int scale) {
  constexpr int kExtra = kGuardDigits / 2;
  real *= mpf_class(BigPowerOfTen(scale + kExtra), real.get_prec());
  real += 0.5 * sgn(real);
  return Internals::Make(mpz_class(real), scale + kExtra).Round(scale);
}

// The scale of a result whose first digit stands for about 10^exponent.
int ResultScale(int exponent, int least_scale) {
  return std::min(std::max(kMinSignificantDigits - exponent, least_scale), kMaxInexactScale);
}

// Sums the series for e^(x / 2^n), and squares that n times.
mpf_class FloatExp(mpf_class x) {
  const mp_bitcnt_t bits = x.get_prec();
  int halvings = 0;
  for (; abs(x) > 1.0 / 256; ++halvings) x >>= 1;
  mpf_class sum(1, bits), term(1, bits);
  for (mp_bitcnt_t n = 1; n <= bits / 8; ++n) {
    term *= x;
    term /= n;
    sum += term;
  }
  while (halvings-- > 0) sum *= sum;
  return sum;
}

// Takes square roots until x is near 1, and sums the series for 2 atanh((x - 1) / (x + 1)).
mpf_class FloatLn(mpf_class x) {
  const mp_bitcnt_t bits = x.get_prec();
  int roots = 0;
  for (; abs(x - 1) > 1.0 / 256; ++roots) x = sqrt(x);
  mpf_class power((x - 1) / (x + 1), bits), sum(power, bits);
  const mpf_class square(power * power, bits), negligible(abs(power) >> bits, bits);
  for (unsigned n = 3; abs(power) > negligible; n += 2) {
    power *= square;
    sum += power / n;
  }
  sum <<= roots + 1;
  return sum;
}

// Requires x > 0.
double RoughLn(const Numeric& x) {
  long twos = 0;
  const double mantissa = mpz_get_d_2exp(&twos, Internals::Unscaled(x, x.scale()).get_mpz_t());
  return std::log(mantissa) + static_cast<double>(twos) * std::numbers::ln2 -
         x.scale() * std::numbers::ln10;
}

// About the power of ten of the first digit of ln(x).
int LnExponent(const Numeric& x) {
  const Numeric distance = (x - One()).Abs();
  if (distance.sign() == 0) return 0;
  if (distance <= Numeric(1, 1)) return Internals::Exponent(distance);
  return static_cast<int>(std::log10(std::abs(RoughLn(x))));
}

// With that many significant digits, also near 1, where the leading ones cancel.
mpf_class PreciseLn(const Numeric& x, double digits) {
  return FloatLn(ToFloat(x, BitsFor(std::max(digits, 0.0) - std::min(LnExponent(x), 0))));
}

// Saturates, where a conversion would overflow.
double Rough(const mpf_class& real) { return abs(real) > 1e9 ? sgn(real) * 1e9 : real.get_d(); }

bool IsWhole(const Numeric& x) { return x.Round(0) == x; }
bool IsOdd(const Numeric& whole) { return (whole % Numeric(2, 0)).sign() != 0; }

// Requires that one of the two is infinite, and neither NaN.
Numeric InfinitePower(const Numeric& base, const Numeric& exponent) {
  if (base.Abs() == One()) return One();
  if ((base.Abs() > One()) != (exponent.sign() > 0)) return {};
  return Numeric::Infinity(base.sign() < 0 && exponent.is_finite() && IsOdd(exponent));
}

// Requires base > 0.
Numeric IntegerPower(const Numeric& base, int64_t exponent) {
  const int scale = ResultScale(0, base.scale());
  const double digits = RoughLn(base) * static_cast<double>(exponent) / std::numbers::ln10;
  if (digits > kMaxWholeDigits + 1) ThrowNumericOverflow();
  if (digits + 2 < -scale) return {0, scale};
  mpf_class power = ToFloat(base, BitsFor(digits + scale + 10));
  mpf_pow_ui(power.get_mpf_t(), power.get_mpf_t(), std::abs(exponent));
  if (exponent < 0) power = 1 / power;
  return FromFloat(power, scale);
}

// Requires base > 0.
Numeric GeneralPower(const Numeric& base, const Numeric& exponent) {
  // The scale follows from PostgreSQL's estimate, which has about 8 digits.
  const int estimate_scale = std::min(8 - LnExponent(base), kMaxScale - kGuardDigits);
  const Numeric estimate = FromFloat(PreciseLn(base, 0), estimate_scale) * exponent;
  const double natural = Rough(ToFloat(estimate.Round(estimate_scale), BitsFor(0)));
  if (natural >= kMaxNaturalExponent) ThrowNumericOverflow();
  if (natural <= -kMaxNaturalExponent) return {0, kMaxInexactScale};
  const int digits = static_cast<int>(natural * std::numbers::log10e);
  const int scale = ResultScale(digits, std::max(base.scale(), exponent.scale()));
  mpf_class logarithm = PreciseLn(base, digits + scale);
  logarithm *= ToFloat(exponent, logarithm.get_prec());
  logarithm.set_prec(BitsFor(digits + scale));
  return FromFloat(FloatExp(logarithm), scale);
}

}  // namespace

void CheckSqrtArgument(int sign) {
  if (sign >= 0) return;
  throw SqlError(SqlState::kInvalidArgumentForPower,
                 "cannot take square root of a negative number");
}

void CheckLogArgument(int sign) {
  if (sign > 0) return;
  throw SqlError(SqlState::kInvalidArgumentForLog, "cannot take logarithm of {}",
                 sign == 0 ? "zero" : "a negative number");
}

void CheckPowerArguments(int base_sign, int exponent_sign, bool whole_exponent) {
  if (base_sign == 0 && exponent_sign < 0) {
    throw SqlError(SqlState::kInvalidArgumentForPower,
                   "zero raised to a negative power is undefined");
  }
  if (base_sign < 0 && !whole_exponent) {
    throw SqlError(SqlState::kInvalidArgumentForPower,
                   "a negative number raised to a non-integer power yields a complex result");
  }
}

Numeric Sqrt(const Numeric& x) {
  CheckSqrtArgument(x.sign());
  if (!x.is_finite()) return x;
  return SqrtToScale(x, ResultScale(2 * Internals::Leading(x).weight + 1, x.scale()));
}

Numeric SqrtToScale(const Numeric& x, int scale) {
  if (const auto square = scale >= 0 ? x.Unscaled(2 * scale) : std::nullopt) {
    auto root = static_cast<Int128>(std::sqrt(static_cast<double>(*square)));
    // One step of Newton's method from 53 right bits ends at most one too high.
    if (root > 0) root = (root + *square / root) / 2;
    if (root * root > *square) --root;
    return {root + (*square - root * root > root ? 1 : 0), scale};
  }
  // The root is cut off, at one or more digits past those that are kept.
  const int root_scale = std::max(scale + 1, x.scale());
  return Internals::Make(sqrt(Internals::Unscaled(x, 2 * root_scale)), root_scale).Round(scale);
}

Numeric Exp(const Numeric& x) {
  if (!x.is_finite()) return x.sign() < 0 ? Numeric() : x;
  const double natural = Rough(ToFloat(x, BitsFor(0)));
  if (natural >= kMaxNaturalExponent) ThrowNumericOverflow();
  if (natural <= -kMaxNaturalExponent) return {0, kMaxInexactScale};
  const int digits = static_cast<int>(natural * std::numbers::log10e);
  const int scale = ResultScale(digits, x.scale());
  return FromFloat(FloatExp(ToFloat(x, BitsFor(digits + scale))), scale);
}

Numeric Ln(const Numeric& x) {
  if (x.is_nan()) return x;
  CheckLogArgument(x.sign());
  if (!x.is_finite()) return x;
  const int digits = LnExponent(x), scale = ResultScale(digits, x.scale());
  return FromFloat(PreciseLn(x, digits + scale), scale);
}

Numeric Log(const Numeric& base, const Numeric& x) {
  if (base.is_nan() || x.is_nan()) return Numeric::NaN();
  CheckLogArgument(base.sign());
  CheckLogArgument(x.sign());
  if (!x.is_finite()) return base.is_finite() ? x : Numeric::NaN();
  if (!base.is_finite()) return {};
  if (base == One()) ThrowDivisionByZero();
  const int digits = LnExponent(x) - LnExponent(base);
  const int scale = ResultScale(digits, std::max(base.scale(), x.scale()));
  return FromFloat(PreciseLn(x, digits + scale) / PreciseLn(base, digits + scale), scale);
}

Numeric Power(const Numeric& base, const Numeric& exponent) {
  const bool finite = base.is_finite() && exponent.is_finite();
  const bool zeroth = exponent.is_finite() && exponent.sign() == 0;
  if (!finite && (zeroth || base == One())) return One();
  if (base.is_nan() || exponent.is_nan()) return Numeric::NaN();
  const bool whole = IsWhole(exponent);
  CheckPowerArguments(base.sign(), exponent.sign(), whole);
  if (!finite) return InfinitePower(base, exponent);

  const bool small =
      whole && exponent >= Numeric(INT32_MIN, 0) && exponent <= Numeric(INT32_MAX, 0);
  if (base.sign() == 0) return Numeric(zeroth, 0).Round(ResultScale(0, small ? base.scale() : 0));
  const Numeric magnitude = small ? IntegerPower(base.Abs(), exponent.ToInteger(TypeId::kInt4))
                                  : GeneralPower(base.Abs(), exponent);
  return base.sign() < 0 && IsOdd(exponent) ? -magnitude : magnitude;
}

Numeric Gcd(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return Numeric::NaN();
  const int scale = std::max(a.scale(), b.scale());
  return Internals::Make(gcd(Internals::Unscaled(a, scale), Internals::Unscaled(b, scale)), scale);
}

Numeric Lcm(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return Numeric::NaN();
  const int scale = std::max(a.scale(), b.scale());
  return Internals::Make(lcm(Internals::Unscaled(a, scale), Internals::Unscaled(b, scale)), scale);
}

Numeric Factorial(int64_t n) {
  constexpr int64_t kLargest = 32'177;  // For kMaxWholeDigits.
  if (n < 0)
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   "factorial of a negative number is undefined");
  if (n > kLargest) ThrowNumericOverflow();
  return Internals::Make(mpz_class::factorial(n), 0);
}

}  // namespace threescore
