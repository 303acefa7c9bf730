#include "engine/functions/numeric_rounding.h"

#include <array>
#include <cmath>

#include "engine/functions/rowwise.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Rounding = Numeric::Rounding;

// Division adds a bias to the magnitude and cuts off the rest. These are for positive and negative.
template <typename T>
std::array<T, 2> BiasesOf(T divisor, Rounding rounding) {
  const auto bias = [&](Rounding away) -> T {
    return rounding == Rounding::kHalfAway ? divisor / 2 : rounding == away ? divisor - 1 : 0;
  };
  return {bias(Rounding::kCeiling), bias(Rounding::kFloor)};
}

template <typename T>
Vector DropDigits(const Vector& numerics, int scale, Rounding rounding) {
  const auto divisor = static_cast<T>(PowerOfTen(numerics.scale - scale));
  const auto [up, down] = BiasesOf(divisor, rounding);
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

// Dividing 128 bits is slow. If the quotients are small, a double gives one that is at most one
// off, and the low 64 bits show the remainder.
std::optional<Vector> DropWideDigits(const Vector& numerics, int scale, Rounding rounding) {
  const auto divisor = static_cast<int64_t>(PowerOfTen(numerics.scale - scale));
  const auto [up, down] = BiasesOf(divisor, rounding);
  Vector result = AllocateLike(numerics, Layout::kInt64);
  const bool too_large =
      Vectorized([=, rows = SlotCount(numerics), words = numerics.values<int64_t>(),
                  out = result.mutable_values<int64_t>()] {
        int64_t faults = 0;
        for (size_t i = 0; i < rows; ++i) {
          const int64_t low = words[2 * i], high = words[2 * i + 1];
          const double near =
              (static_cast<double>(high + int64_t{low < 0}) * 0x1p64 + static_cast<double>(low)) *
              (1 / static_cast<double>(divisor));
          const bool is_small = std::abs(near) < 0x1p48;
          const auto quotient = static_cast<int64_t>(is_small ? near : 0);
          // Rounding down after adding this does it, whatever the sign.
          const int64_t bias = high < 0 ? divisor - 1 - down : up;
          const auto rest = static_cast<int64_t>(static_cast<uint64_t>(low) -
                                                 static_cast<uint64_t>(quotient) * divisor + bias);
          out[i] = quotient + int64_t{rest >= divisor} + int64_t{rest >= 2 * divisor} -
                   int64_t{rest < 0} - int64_t{rest < -divisor};
          faults |= int64_t{!is_small};
        }
        return faults != 0;
      });
  if (too_large) return std::nullopt;
  result.scale = scale;
  return Narrow(result);
}

}  // namespace

Vector RoundNumerics(const Vector& numerics, int scale, Rounding rounding) {
  if (!IsEncoded(numerics) && scale >= 0) {
    const int dropped = numerics.scale - scale;
    if (dropped > 0 && dropped <= 18 && !HasBounds(numerics)) {
      if (std::optional<Vector> narrow = DropWideDigits(numerics, scale, rounding))
        return *std::move(narrow);
    }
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
