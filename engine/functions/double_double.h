// Numbers of about 31 digits, each the sum of two doubles. Nothing here branches or calls a
// library, so loops over these are vectorised.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "engine/types/numeric.h"
#include "engine/vector/small_conversions.h"

namespace threescore {

struct DoubleDouble {
  // Exp and Sqrt are right to within this fraction, and Ln to within this amount.
  static constexpr double kError = 1e-24;

  // Exact up to 106 bits.
  static constexpr DoubleDouble Of(Int128 integer) {
    const auto high = static_cast<double>(integer);
    return {high, static_cast<double>(integer - static_cast<Int128>(high))};
  }

  // These three lose nothing. The first requires |a| >= |b|.
  static DoubleDouble OrderedSum(double a, double b) {
    const double sum = a + b;
    return {sum, b - (sum - a)};
  }
  static DoubleDouble Sum(double a, double b) {
    const double sum = a + b, of_b = sum - a;
    return {sum, (a - (sum - of_b)) + (b - of_b)};
  }
  static DoubleDouble Product(double a, double b) {
    const double product = a * b;
    return {product, std::fma(a, b, -product)};
  }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble sum = Sum(a.high, b.high);
    return OrderedSum(sum.high, sum.low + (a.low + b.low));
  }
  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble product = Product(a.high, b.high);
    return OrderedSum(product.high, product.low + (a.high * b.low + a.low * b.high));
  }
  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double quotient = a.high / b.high;
    const double rest = std::fma(-quotient, b.high, a.high) + (a.low - quotient * b.low);
    return OrderedSum(quotient, rest / b.high);
  }

  double high = 0, low = 0;
};

// Their halves lie apart, for SIMD to gather.
template <size_t Size>
struct DoubleDoubleTable {
  DoubleDouble operator[](int64_t index) const { return {highs[index], lows[index]}; }
  constexpr void Set(size_t index, DoubleDouble value) {
    highs[index] = value.high;
    lows[index] = value.low;
  }

  double highs[Size], lows[Size];
};

inline constexpr auto kPrecisePowersOfTen = [] {
  DoubleDoubleTable<kMaxFastDigits + 1> powers{};
  for (int i = 0; i <= kMaxFastDigits; ++i) powers.Set(i, DoubleDouble::Of(PowerOfTen(i)));
  return powers;
}();

// Their low 64 bits.
inline constexpr auto kWrappedPowersOfTen = [] {
  std::array<uint64_t, kMaxFastDigits + 1> powers{};
  for (int i = 0; i <= kMaxFastDigits; ++i) powers[i] = static_cast<uint64_t>(PowerOfTen(i));
  return powers;
}();

// e^x is split into a power of two, one of this many steps between those, and a small rest.
inline constexpr int kExpStepBits = 8, kExpSteps = 1 << kExpStepBits;
inline constexpr DoubleDouble kExpStep = {0x1.62e42fefa39efp-1 / kExpSteps,
                                          0x1.abc9e3b39803fp-56 / kExpSteps};

inline const auto kExpOfSteps = [] {
  DoubleDoubleTable<kExpSteps> values{};
  for (int step = 0; step < kExpSteps; ++step) {
    const DoubleDouble x = kExpStep * DoubleDouble::Of(step);
    DoubleDouble sum;
    for (int n = 30; n > 0; --n) sum = DoubleDouble{1} + sum * x / DoubleDouble::Of(n);
    values.Set(step, sum);
  }
  return values;
}();

// Means nothing beyond a magnitude of 200.
[[gnu::always_inline]] inline DoubleDouble Exp(DoubleDouble exponent) {
  const double shifted = exponent.high * (1 / kExpStep.high) + kIntegerCarrier;
  const auto steps = std::bit_cast<uint64_t>(shifted);
  const DoubleDouble x = exponent + kExpStep * DoubleDouble{kIntegerCarrier - shifted};
  const DoubleDouble square = x * x;
  const double r = x.high;  // From the third power on, a double is enough.
  const double tail =
      square.high * r *
      (1 / 6.0 + r * (1 / 24.0 + r * (1 / 120.0 + r * (1 / 720.0 + r * (1 / 5040.0)))));
  const DoubleDouble growth = x + DoubleDouble{square.high / 2, square.low / 2 + tail};
  const DoubleDouble value = kExpOfSteps[steps % kExpSteps] * (DoubleDouble{1} + growth);
  const auto twos = std::bit_cast<double>(((steps >> kExpStepBits) + 1023) << 52);
  return {value.high * twos, value.low * twos};
}

// Of a positive number, to within 1e-9.
[[gnu::always_inline]] inline double RoughLn(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);  // It wraps for any other number.
  const int64_t twos =
      static_cast<int64_t>(bits - std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2)) >> 52;
  const auto near_one = std::bit_cast<double>(bits - (twos << 52));
  const double z = (near_one - 1) / (near_one + 1), square = z * z;
  const double atanh =
      z * (1 + square * (1 / 3.0 + square * (1 / 5.0 + square * (1 / 7.0 + square * (1 / 9.0)))));
  return 2 * atanh + SmallToDouble(twos) * std::numbers::ln2;
}

// These two correct a guess, and require a positive number.
[[gnu::always_inline]] inline DoubleDouble Ln(DoubleDouble x) {
  const double guess = RoughLn(x.high);
  const DoubleDouble ratio = x * Exp({-guess});
  const double excess = ratio.high - 1, whole_excess = excess + ratio.low;
  const DoubleDouble sum = DoubleDouble::Sum(guess, excess);
  return DoubleDouble::OrderedSum(sum.high,
                                  sum.low + (ratio.low - whole_excess * whole_excess / 2));
}

[[gnu::always_inline]] inline DoubleDouble Sqrt(DoubleDouble x) {
  const double guess = __builtin_elementwise_sqrt(x.high);  // std::sqrt may set errno.
  return DoubleDouble::OrderedSum(guess, (std::fma(-guess, guess, x.high) + x.low) / (2 * guess));
}

// Writes the two words of a 128-bit integer below 2^108, from its low one and a double near it.
inline void StoreWide(uint64_t low, double near, uint64_t* words) {
  words[0] = low;
  words[1] =
      NearestSmall(near * 0x1p-64 - SmallToDouble(static_cast<int64_t>(low >> 32)) * 0x1p-32);
}

}  // namespace threescore
