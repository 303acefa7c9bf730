#include "engine/functions/narrow_division.h"

#include <algorithm>
#include <bit>

#include "engine/types/limits.h"
#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
#include "engine/vector/transform.h"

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

}  // namespace

std::optional<Vector> NarrowQuotient(const Vector& a, const Vector& b, const uint8_t* nulls) {
  if (!HasBounds(a) || !HasBounds(b)) return std::nullopt;
  const Vector left = Expand(ConvertWidth(a, Layout::kInt64));
  const Vector right = Expand(ConvertWidth(b, Layout::kInt64));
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
