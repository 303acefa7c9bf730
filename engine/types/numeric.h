#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/type.h"

namespace threescore {

// The most digits, and the largest scale, of a numeric's fast form.
inline constexpr int kMaxFastDigits = 38;

// Requires 0 <= exponent <= kMaxFastDigits.
Int128 PowerOfTen(int exponent);

// One value of SQL's numeric: exact at any size, with PostgreSQL's display scale, or NaN or an
// infinity. Values of up to 38 digits allocate nothing.
class Numeric {
 public:
  Numeric() = default;
  // unscaled / 10^scale, displayed with `scale` decimals.
  Numeric(Int128 unscaled, int scale);

  static Numeric Parse(std::string_view text);
  std::string ToString() const;

  // The display scale.
  int scale() const { return scale_; }
  // The value times 10^scale, if that is a whole number of at most 38 digits.
  std::optional<Int128> Unscaled(int scale) const;

  // The form that vectors and files hold when the fast form cannot. Keeps the display scale.
  std::string Encode() const;
  static Numeric Decode(std::string_view bytes);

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

 private:
  struct Big;

  Int128 small_ = 0;
  std::shared_ptr<const Big> big_;  // Set for huge values, NaN and the infinities.
  int scale_ = 0;
};

}  // namespace threescore
