// Moves numeric vectors between their forms: integers at some scale, and encoded.
#pragma once

#include <optional>
#include <span>

#include "engine/vector/vector.h"

namespace threescore {

inline bool IsEncoded(const Vector& numerics) { return numerics.layout == Layout::kString; }

// Whether a number has at most kMaxFastDigits digits.
inline bool FitsFastForm(Int128 unscaled) {
  constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
  return unscaled > -kLimit && unscaled < kLimit;
}

// Requires the fast form.
inline uint8_t DisplayScaleAt(const Vector& numerics, size_t row) {
  if (numerics.display_scales == nullptr) return numerics.scale;
  return numerics.display_scales.get()[numerics.constant ? 0 : row];
}

// Takes any form, and integers too. Requires a row that is not NULL.
Numeric NumericAt(const Vector& numerics, size_t row);

// In the narrowest form that holds them all. The caller sets `nulls`.
Vector NumericsToVector(std::span<const Numeric> numerics);

// The same values and display scales, stored at a scale that is no smaller; nullopt if one would
// pass 38 digits. Requires the fast form.
std::optional<Vector> Rescale(const Vector& numerics, int scale);

Vector EncodeNumerics(const Vector& numerics);

}  // namespace threescore
