#pragma once

#include <optional>

#include "engine/types/numeric.h"

namespace threescore {

// A number of about 31 digits, as the sum of two doubles. It is enough to settle nearly all of
// numeric's logarithms and powers, which have about 17, at a hundredth of GMP's cost.
struct DoubleDouble {
  // Exp is right to within this fraction, and Ln to within this amount.
  static constexpr double kError = 1e-24;

  // Nullopt unless it is finite, with at most 30 digits and 38 decimals.
  static std::optional<DoubleDouble> Of(const Numeric& numeric);
  // To that many decimals. Nullopt if a true value within `error` might round otherwise.
  std::optional<Numeric> Round(int scale, double error) const;

  // Requires a magnitude below 200.
  DoubleDouble Exp() const;
  // These two require a positive value from Of.
  DoubleDouble Ln() const;
  DoubleDouble Sqrt() const;

  double high = 0, low = 0;
};

DoubleDouble operator*(DoubleDouble a, DoubleDouble b);
DoubleDouble operator/(DoubleDouble a, DoubleDouble b);

}  // namespace threescore
