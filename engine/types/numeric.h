#pragma once

#include <array>
#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/type.h"

namespace threescore {

// The most digits, and the largest scale, of a numeric's fast form.
inline constexpr int kMaxFastDigits = 38;

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxFastDigits + 1> powers{1};
  for (int i = 1; i <= kMaxFastDigits; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Requires 0 <= exponent <= kMaxFastDigits.
constexpr Int128 PowerOfTen(int exponent) { return kPowersOfTen[exponent]; }

// Halves go away from zero. Requires divisor > 0.
template <typename T>
constexpr T DivideRounding(T dividend, T divisor) {
  const T quotient = dividend / divisor, remainder = dividend - quotient * divisor;
  const T half = divisor - divisor / 2;
  return quotient + (remainder >= half) - (remainder <= -half);
}

// One value of SQL's numeric: exact at any size, with PostgreSQL's display scale, or NaN or an
// infinity. Values of up to 38 digits allocate nothing.
class Numeric {
 public:
  Numeric() = default;
  // unscaled / 10^scale, displayed with `scale` decimals.
  Numeric(Int128 unscaled, int scale);

  static Numeric NaN();
  static Numeric Infinity(bool negative);

  static Numeric Parse(std::string_view text);
  std::string ToString() const;
  // Keeps that many significant digits: a cast keeps 15 of a float8 and 6 of a float4.
  static Numeric FromDouble(double real, int digits);
  // The nearest double. Throws 22003 if it is beyond their range.
  double ToDouble() const;
  // Rounds, and throws as a cast to that integer type does.
  int64_t ToInteger(TypeId type) const;

  bool is_finite() const { return big_ == nullptr || IsHuge(); }
  bool is_nan() const { return !is_finite() && sign() == 0; }
  // -1, 0 or 1; 0 for NaN.
  int sign() const;

  // The display scale.
  int scale() const { return scale_; }
  // The value times 10^scale, if that is a whole number of at most 38 digits.
  std::optional<Int128> Unscaled(int scale) const;

  // The form that vectors and files hold when the fast form cannot. Keeps the display scale.
  std::string Encode() const;
  static Numeric Decode(std::string_view bytes);
  void Serialize(ByteWriter& writer) const;
  static Numeric Deserialize(ByteReader& reader);

  // By value, so 1.0 is equivalent to 1.00. NaN equals itself and is highest.
  friend std::weak_ordering operator<=>(const Numeric& a, const Numeric& b);
  friend bool operator==(const Numeric& a, const Numeric& b) { return (a <=> b) == 0; }
  // With PostgreSQL's result scales and errors.
  friend Numeric operator+(const Numeric& a, const Numeric& b);
  friend Numeric operator-(const Numeric& a, const Numeric& b);
  friend Numeric operator*(const Numeric& a, const Numeric& b);
  friend Numeric operator/(const Numeric& a, const Numeric& b);
  friend Numeric operator%(const Numeric& a, const Numeric& b);
  Numeric operator-() const;
  Numeric Abs() const { return sign() < 0 ? -*this : *this; }

  enum class Rounding : uint8_t { kHalfAway, kTowardZero, kFloor, kCeiling };
  // To that many decimals, which become the display scale; to tens, hundreds... if negative.
  Numeric Round(int scale, Rounding rounding = Rounding::kHalfAway) const;
  // The quotient, with exactly that many decimals.
  Numeric Divide(const Numeric& divisor, int scale, Rounding rounding = Rounding::kHalfAway) const;
  // With the least display scale that loses nothing, so that equal values encode alike.
  Numeric TrimScale() const;
  // Rounds to the scale of numeric(precision, scale), and throws 22003 if it then does not fit.
  Numeric Constrain(int precision, int scale) const;

 private:
  struct Big;
  friend struct NumericInternals;

  bool IsHuge() const;

  Int128 small_ = 0;
  std::shared_ptr<const Big> big_;  // Set for huge values, NaN and the infinities.
  int scale_ = 0;
};

}  // namespace threescore
