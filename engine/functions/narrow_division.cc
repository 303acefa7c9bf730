#include "engine/functions/narrow_division.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/functions/double_double.h"
#include "engine/types/limits.h"
#include "engine/vector/access.h"
#include "engine/vector/masks.h"
#include "engine/vector/numerics.h"
#include "engine/vector/small_conversions.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr int kSignificantDigits = 16;

// PostgreSQL chooses a quotient's scale from its operands' first digits in base 10000.
struct Operand {
  Operand(int64_t value, int scale) : magnitude(value < 0 ? -static_cast<uint64_t>(value) : value) {
    if (magnitude == 0) return;
    const int estimate = std::bit_width(magnitude) * 1233 >> 12;  // log10(2) is near 1233 / 4096.
    digits = estimate + (magnitude >= PowerOfTen(estimate) ? 1 : 0);
    weight = (digits - 1 - scale) >> 2;
    const int dropped = 4 * weight + scale;
    const auto power = static_cast<uint64_t>(PowerOfTen(std::abs(dropped)));
    first_group = dropped > 0 ? magnitude / power : magnitude * power;
  }

  uint64_t magnitude, first_group = 0;
  int digits = 0, weight = 0;
};

// Stores each quotient, so far held at its own display scale, at the largest of them.
std::optional<Vector> ToOneScale(Vector quotients, int least_scale, int scale) {
  quotients.scale = scale;
  if (least_scale >= scale) quotients.display_scales = nullptr;
  auto* values = quotients.mutable_values<Int128>();
  for (size_t i = 0; least_scale < scale && i < quotients.size; ++i) {
    const int added = scale - quotients.display_scales.get()[i];
    const Int128 limit = PowerOfTen(kMaxFastDigits - added);
    if (values[i] >= limit || values[i] <= -limit) return std::nullopt;
    values[i] *= PowerOfTen(added);
  }
  return Narrow(quotients);
}

// Most operands are small enough for SIMD: doubles give a quotient's leading digits, and integers
// that wrap around give its last 64 bits exactly.
constexpr double kSmallDividend = 0x1p50, kSmallDivisor = 0x1p40;
// Up to here the error of a double's quotient, times a small divisor, fits in 63 bits.
constexpr double kMaxEstimate = 0x1p71;
// And up to here a double tells the upper half of a 128-bit number.
constexpr double kMaxStored = 0x1p108;
// At a time, so that the steps between stay in the nearest cache.
constexpr size_t kDividedRows = 256;

// What makes a scale a multiple of 4.
double GroupPadding(int scale) { return kPrecisePowersOfTen.highs[-scale & 3]; }

bool IsSmall(const Vector& numerics, double limit) {
  const auto fits = [&](IntRange range) {
    return Magnitude(range) * GroupPadding(numerics.scale) < limit;
  };
  return fits(numerics.bounds) || fits(ExactBounds(numerics));
}

// Operand, for a small value and without branches.
struct SmallOperand {
  SmallOperand(int64_t value, double padding, double decimal_groups)
      : padded(std::abs(SmallToDouble(value)) * padding),
        unit(padded >= 1e12  ? 1e12
             : padded >= 1e8 ? 1e8
             : padded >= 1e4 ? 1e4
                             : 1) {
    const double groups =
        (padded >= 1e4 ? 1.0 : 0) + (padded >= 1e8 ? 1.0 : 0) + (padded >= 1e12 ? 1.0 : 0);
    weight = padded == 0 ? 0 : groups - decimal_groups;
  }

  bool FirstGroupIsAtMost(const SmallOperand& other) const {
    return padded < (std::floor(other.padded / other.unit) + 1) * unit;
  }

  double padded, unit, weight;
};

// Gives each row's display scale, if no operand's is larger.
Vector QuotientScales(const Vector& left, const Vector& right) {
  Vector scales = Vector::Allocate(Layout::kInt64, left.size);
  ForEachRow(left.size,
             [x = left.values<int64_t>(), y = right.values<int64_t>(),
              out = scales.mutable_values<int64_t>(), x_padding = GroupPadding(left.scale),
              y_padding = GroupPadding(right.scale), x_groups = std::ceil(left.scale / 4.0),
              y_groups = std::ceil(right.scale / 4.0)](size_t i) {
               const SmallOperand top(x[i], x_padding, x_groups), bottom(y[i], y_padding, y_groups);
               const double weight =
                   top.weight - bottom.weight - (top.FirstGroupIsAtMost(bottom) ? 1.0 : 0);
               out[i] = NearestSmall(kSignificantDigits - 4 * weight);
             });
  return scales;
}

// Works out each quotient to `shown` decimals and stores it at `scale`. `added` is the divisors'
// scale less the dividends'. False if a step might not fit, or some divisor is zero.
//
// It takes three loops, since in one the processor would not get far enough ahead to overlap rows.
[[gnu::always_inline]] inline bool DivideSmall(size_t rows, const int64_t* xs, const int64_t* ys,
                                               const uint8_t* skip, const int64_t* shown,
                                               int64_t added, int64_t scale, uint64_t* out) {
  double inverses[kDividedRows], estimates[kDividedRows];
  uint64_t quotients[kDividedRows];
  const auto divisor = [=](size_t i) { return std::max<int64_t>(std::abs(ys[i]), 1); };
  int64_t faults = 0;
#pragma clang loop vectorize(assume_safety) interleave_count(1)
  for (size_t i = 0; i < rows; ++i) {
    inverses[i] = 1 / SmallToDouble(divisor(i));
    const double dividend =
        SmallToDouble(std::abs(xs[i])) * kPrecisePowersOfTen.highs[shown[i] + added];
    estimates[i] = std::min(dividend * inverses[i], kMaxEstimate);
    faults |= (int64_t{ys[i] == 0} & int64_t{skip[i] == 0}) | int64_t{estimates[i] == kMaxEstimate};
  }
#pragma clang loop vectorize(assume_safety) interleave_count(1)
  for (size_t i = 0; i < rows; ++i) {
    const uint64_t y = divisor(i),
                   near = static_cast<uint64_t>(NearestSmall(estimates[i] * 0x1p-20)) << 20;
    const uint64_t rest =
        std::abs(xs[i]) * kWrappedPowersOfTen[shown[i] + added] + y / 2 - near * y;
    // Rounded to the nearest, it is the right one or the next.
    const uint64_t more = NearestSmall(AnyToDouble(static_cast<int64_t>(rest)) * inverses[i]);
    quotients[i] = near + more - ((rest - more * y) >> 63);
  }
#pragma clang loop vectorize(assume_safety) interleave_count(1)
  for (size_t i = 0; i < rows; ++i) {
    const bool negative = (xs[i] ^ ys[i]) < 0;
    const uint64_t low =
        (negative ? -quotients[i] : quotients[i]) * kWrappedPowersOfTen[scale - shown[i]];
    const double stored =
        std::min(estimates[i] * kPrecisePowersOfTen.highs[scale - shown[i]], kMaxStored);
    StoreWide(low, negative ? -stored : stored, out + 2 * i);
    faults |= int64_t{stored == kMaxStored};
  }
  return faults == 0;
}

std::optional<Vector> SmallQuotient(const Vector& left, const Vector& right, const uint8_t* nulls) {
  if (left.size == 0 || !IsSmall(left, kSmallDividend) || !IsSmall(right, kSmallDivisor))
    return std::nullopt;
  const Vector scales = QuotientScales(left, right);
  const auto [least_scale, scale] = ExactBounds(scales);
  const int64_t added = right.scale - left.scale;
  if (least_scale < std::max(left.scale, right.scale) ||
      std::max(scale, scale + added) > kMaxFastDigits) {
    return std::nullopt;
  }
  Vector result = Vector::Allocate(Layout::kInt128, left.size);
  const Mask skipped = nulls == nullptr ? FilledMask(left.size, false) : nullptr;
  for (size_t first = 0; first < left.size; first += kDividedRows) {
    const bool done = Vectorized([&, scale = scale] {
      return DivideSmall(std::min(kDividedRows, left.size - first), left.values<int64_t>() + first,
                         right.values<int64_t>() + first,
                         (nulls != nullptr ? nulls : skipped.get()) + first,
                         scales.values<int64_t>() + first, added, scale,
                         result.mutable_values<uint64_t>() + 2 * first);
    });
    if (!done) return std::nullopt;
  }
  result.scale = scale;
  if (least_scale < scale)
    result.display_scales =
        std::static_pointer_cast<uint8_t>(ConvertWidth(scales, Layout::kInt8).data);
  return Narrow(result);
}

}  // namespace

std::optional<Vector> NarrowQuotient(const Vector& a, const Vector& b, const uint8_t* nulls) {
  if (!HasBounds(a) || !HasBounds(b)) return std::nullopt;
  const Vector left = Expand(ConvertWidth(a, Layout::kInt64));
  const Vector right = Expand(ConvertWidth(b, Layout::kInt64));
  if (std::optional<Vector> small = SmallQuotient(left, right, nulls)) return small;
  Vector result = Vector::Allocate(Layout::kInt128, a.size);
  result.display_scales = AllocateArray<uint8_t>(a.size);
  auto* quotients = result.mutable_values<Int128>();
  uint8_t* scales = result.display_scales.get();
  int least_scale = kMaxFastDigits, largest_scale = 0;
  for (size_t i = 0; i < a.size; ++i) {
    if (nulls != nullptr && nulls[i] != 0) {
      quotients[i] = scales[i] = 0;
      continue;
    }
    const int64_t x = left.values<int64_t>()[i], y = right.values<int64_t>()[i];
    if (y == 0) ThrowDivisionByZero();
    const Operand top(x, a.scale), bottom(y, b.scale);
    const int weight = top.weight - bottom.weight - (top.first_group <= bottom.first_group ? 1 : 0);
    const int scale = std::max<int>(kSignificantDigits - 4 * weight,
                                    std::max(DisplayScaleAt(left, i), DisplayScaleAt(right, i)));
    const int shift = scale - a.scale + b.scale;
    if (shift < 0 || std::max(scale, top.digits + shift) > kMaxFastDigits) return std::nullopt;
    const UInt128 scaled = top.magnitude * static_cast<UInt128>(PowerOfTen(shift));
    const auto quotient = static_cast<Int128>((scaled + bottom.magnitude / 2) / bottom.magnitude);
    quotients[i] = (x < 0) != (y < 0) ? -quotient : quotient;
    scales[i] = scale;
    least_scale = std::min(least_scale, scale);
    largest_scale = std::max(largest_scale, scale);
  }
  return ToOneScale(std::move(result), least_scale, largest_scale);
}

}  // namespace threescore
