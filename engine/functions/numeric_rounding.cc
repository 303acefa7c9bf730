#include "engine/functions/numeric_rounding.h"

#include "engine/functions/rowwise.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Rounding = Numeric::Rounding;

// Divides by adding a bias to the magnitude, which differs by sign, and cutting off the rest.
template <typename T>
Vector DropDigits(const Vector& numerics, int scale, Rounding rounding) {
  const auto divisor = static_cast<T>(PowerOfTen(numerics.scale - scale));
  const auto bias = [&](Rounding away) {
    return rounding == Rounding::kHalfAway ? divisor / 2 : rounding == away ? divisor - 1 : 0;
  };
  const T up = bias(Rounding::kCeiling), down = bias(Rounding::kFloor);
  const Vector wide = ConvertWidth(numerics, LayoutOf<T>());
  Vector result = AllocateLike(wide, wide.layout);
  const T* in = wide.values<T>();
  T* out = result.mutable_values<T>();
  if constexpr (sizeof(T) == 4) {
    // Doubles divide several at a time, and exactly enough at this size.
    ForEachRow(SlotCount(wide), [=](size_t i) {
      out[i] = static_cast<T>((static_cast<double>(in[i]) + (in[i] < 0 ? -down : up)) / divisor);
    });
  } else {
    for (size_t i = 0; i < SlotCount(wide); ++i) {
      const T quotient = in[i] / divisor, rest = in[i] - quotient * divisor;
      out[i] = quotient + (rest >= divisor - up) - (rest <= down - divisor);
    }
  }
  result.scale = scale;
  return Narrow(result);
}

}  // namespace

Vector RoundNumerics(const Vector& numerics, int scale, Rounding rounding) {
  if (!IsEncoded(numerics) && scale >= 0) {
    const int dropped = numerics.scale - scale;
    if (dropped > 18 || (dropped > 0 && !HasBounds(numerics))) {
      return DropDigits<Int128>(numerics, scale, rounding);
    }
    if (dropped > 9 || (dropped > 0 && numerics.layout == Layout::kInt64)) {
      return DropDigits<int64_t>(numerics, scale, rounding);
    }
    if (dropped > 0) return DropDigits<int32_t>(numerics, scale, rounding);
    if (std::optional<Vector> extended = Rescale(numerics, scale)) {
      extended->display_scales = nullptr;
      return *std::move(extended);
    }
  }
  std::vector<Numeric> rounded(numerics.size);
  for (size_t row = 0; row < rounded.size(); ++row) {
    if (!numerics.IsNull(row)) rounded[row] = NumericAt(numerics, row).Round(scale, rounding);
  }
  return NumericsToVector(rounded);
}

}  // namespace threescore
