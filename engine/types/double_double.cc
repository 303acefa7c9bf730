#include "engine/types/double_double.h"

#include <array>
#include <bit>
#include <cmath>

#include "engine/types/number_text.h"

namespace threescore {
namespace {

constexpr int kMaxDigits = 30;
// e^x is split into a power of two, one of this many steps between those, and a small rest.
constexpr int kSteps = 256;
constexpr DoubleDouble kStep = {0x1.62e42fefa39efp-1 / kSteps,
                                0x1.abc9e3b39803fp-56 / kSteps};  // ln 2

// These three lose nothing. The first requires |a| >= |b|.
DoubleDouble OrderedSum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

DoubleDouble Sum(double a, double b) {
  const double sum = a + b, of_b = sum - a;
  return {sum, (a - (sum - of_b)) + (b - of_b)};
}

DoubleDouble Product(double a, double b) {
  const double product = a * b;
  return {product, std::fma(a, b, -product)};
}

DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = Sum(a.high, b.high);
  return Sum(sum.high, sum.low + (a.low + b.low));
}

constexpr DoubleDouble FromInteger(Int128 integer) {
  const auto high = static_cast<double>(integer);
  return {high, static_cast<double>(integer - static_cast<Int128>(high))};
}

constexpr auto kPowers = [] {
  std::array<DoubleDouble, kMaxFastDigits + 1> powers;
  for (int i = 0; i <= kMaxFastDigits; ++i) powers[i] = FromInteger(PowerOfTen(i));
  return powers;
}();

const auto kExpOfSteps = [] {
  std::array<DoubleDouble, kSteps> values;
  for (int step = 0; step < kSteps; ++step) {
    const DoubleDouble x = kStep * DoubleDouble{static_cast<double>(step)};
    for (int n = 30; n > 0; --n)
      values[step] = DoubleDouble{1} + values[step] * x / DoubleDouble{static_cast<double>(n)};
  }
  return values;
}();

// Requires a magnitude below 2^62.
int64_t Nearest(double x) { return static_cast<int64_t>(x + std::copysign(0.5, x)); }

}  // namespace

DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble product = Product(a.high, b.high);
  return OrderedSum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double quotient = a.high / b.high;
  const DoubleDouble rest = a + b * DoubleDouble{-quotient};
  return OrderedSum(quotient, rest.high / b.high);
}

std::optional<DoubleDouble> DoubleDouble::Of(const Numeric& numeric) {
  const std::optional<Int128> unscaled = numeric.Unscaled(numeric.scale());
  if (!unscaled || Magnitude(*unscaled) >= UInt128(PowerOfTen(kMaxDigits)) ||
      numeric.scale() > kMaxFastDigits) {
    return std::nullopt;
  }
  const bool exact = Magnitude(*unscaled) >> 53 == 0;
  const DoubleDouble whole =
      exact ? DoubleDouble{static_cast<double>(static_cast<int64_t>(*unscaled))}
            : FromInteger(*unscaled);
  return numeric.scale() == 0 ? whole : whole / kPowers[numeric.scale()];
}

std::optional<Numeric> DoubleDouble::Round(int scale, double error) const {
  if (scale > kMaxFastDigits) return std::nullopt;
  const DoubleDouble scaled = *this * kPowers[scale];
  if (!(std::abs(scaled.high) < 0x1p80)) return std::nullopt;
  // In two steps, each of which fits in 64 bits.
  const int64_t upper = Nearest(scaled.high * 0x1p-32);
  const double rest = scaled.high - static_cast<double>(upper) * 0x1p32;
  const int64_t lower = Nearest(rest + scaled.low);
  const double dropped = rest - static_cast<double>(lower) + scaled.low;
  if (std::abs(dropped) + error * kPowers[scale].high > 0.4999) return std::nullopt;
  return Numeric(Int128{upper} * (int64_t{1} << 32) + lower, scale);
}

DoubleDouble DoubleDouble::Exp() const {
  const int64_t steps = Nearest(high * (1 / kStep.high));
  const DoubleDouble x = *this + kStep * DoubleDouble{static_cast<double>(-steps)};
  const DoubleDouble square = x * x;
  const double r = x.high;  // From the third power on, a double is enough.
  const double tail =
      square.high * r * (1 / 6.0 + r * (1 / 24.0 + r * (1 / 120.0 + r * (1 / 720.0 + r / 5040))));
  const DoubleDouble growth = x + DoubleDouble{square.high / 2, square.low / 2 + tail};
  const DoubleDouble value = kExpOfSteps[steps & (kSteps - 1)] * (DoubleDouble{1} + growth);
  const auto twos = std::bit_cast<double>(((steps >> 8) + 1023) << 52);
  return {value.high * twos, value.low * twos};
}

// Each takes one step of Newton's method from a double's answer.
DoubleDouble DoubleDouble::Ln() const {
  const double guess = std::log(high);
  const DoubleDouble ratio = *this * DoubleDouble{-guess}.Exp();
  return Sum(guess, ratio.high - 1 + ratio.low);
}

DoubleDouble DoubleDouble::Sqrt() const {
  const double guess = std::sqrt(high);
  return OrderedSum(guess, (std::fma(-guess, guess, high) + low) / (2 * guess));
}

}  // namespace threescore
