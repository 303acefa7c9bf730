#include "engine/vector/numerics.h"

#include <algorithm>
#include <cstring>

#include "engine/vector/access.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

std::optional<Vector> ToFastForm(std::span<const Numeric> numerics) {
  int least_scale = kMaxFastDigits, scale = 0;
  for (const Numeric& numeric : numerics) {
    least_scale = std::min(least_scale, numeric.scale());
    scale = std::max(scale, numeric.scale());
  }
  if (scale > kMaxFastDigits) return std::nullopt;
  Vector result = Vector::Allocate(Layout::kInt128, numerics.size());
  result.scale = scale;
  if (least_scale < scale) result.display_scales = AllocateArray<uint8_t>(numerics.size());
  for (size_t i = 0; i < numerics.size(); ++i) {
    const std::optional<Int128> unscaled = numerics[i].Unscaled(scale);
    if (!unscaled) return std::nullopt;
    result.mutable_values<Int128>()[i] = *unscaled;
    if (least_scale < scale) result.display_scales.get()[i] = numerics[i].scale();
  }
  return Narrow(result);
}

// Nullopt if the bounds do not prove that the products fit in 64 bits.
std::optional<Vector> MultiplyNarrow(const Vector& integers, Int128 factor) {
  IntRange bounds;
  if (!HasBounds(integers) || __builtin_mul_overflow(integers.bounds.min, factor, &bounds.min) ||
      __builtin_mul_overflow(integers.bounds.max, factor, &bounds.max)) {
    return std::nullopt;
  }
  Vector result = ConvertWidth(integers, NarrowestLayout(bounds));
  const size_t slots = SlotCount(result);
  VisitInteger(result.layout, [&]<typename T>(T) {
    auto products = AllocateArray<T>(slots);
    ForEachRow(slots, [in = result.values<T>(), out = products.get(),
                       by = static_cast<T>(factor)](size_t i) { out[i] = in[i] * by; });
    result.data = std::move(products);
  });
  result.bounds = bounds;
  return result;
}

std::optional<Vector> MultiplyWide(const Vector& integers, Int128 factor) {
  Vector result = ConvertWidth(integers, Layout::kInt128);
  const size_t slots = SlotCount(result);
  const Int128 limit = (PowerOfTen(kMaxFastDigits) - 1) / factor;
  auto products = AllocateArray<Int128>(slots);
  for (size_t i = 0; i < slots; ++i) {
    const Int128 value = result.IsNull(i) ? 0 : result.values<Int128>()[i];
    if (value > limit || value < -limit) return std::nullopt;
    products.get()[i] = value * factor;
  }
  result.data = std::move(products);
  return Narrow(result);
}

}  // namespace

Numeric NumericAt(const Vector& numerics, size_t row) {
  if (IsEncoded(numerics)) return Numeric::Decode(StringAt(numerics, row));
  const int shown = DisplayScaleAt(numerics, row);
  const Int128 unscaled = WideAt(numerics, row);
  return {shown == numerics.scale ? unscaled : unscaled / PowerOfTen(numerics.scale - shown),
          shown};
}

Vector NumericsToVector(std::span<const Numeric> numerics) {
  if (std::optional<Vector> fast = ToFastForm(numerics)) return *std::move(fast);
  StringBuilder builder(numerics.size());
  for (const Numeric& numeric : numerics) builder.AddRow(numeric.Encode());
  return builder.Finish();
}

std::optional<Vector> Rescale(const Vector& numerics, int scale) {
  if (scale == numerics.scale) return numerics;
  if (scale > kMaxFastDigits) return std::nullopt;
  const Int128 factor = PowerOfTen(scale - numerics.scale);
  std::optional<Vector> result = MultiplyNarrow(numerics, factor);
  if (!result) result = MultiplyWide(numerics, factor);
  if (!result) return std::nullopt;
  result->scale = scale;
  const bool shows_nothing = numerics.size == 0 || (numerics.constant && numerics.IsNull(0));
  if (result->display_scales == nullptr && !shows_nothing) {
    result->display_scales = AllocateArray<uint8_t>(SlotCount(numerics));
    std::memset(result->display_scales.get(), numerics.scale, SlotCount(numerics));
  }
  return result;
}

Vector EncodeNumerics(const Vector& numerics) {
  if (IsEncoded(numerics)) return numerics;
  StringBuilder builder(SlotCount(numerics));
  for (size_t i = 0; i < SlotCount(numerics); ++i) {
    builder.AddRow((numerics.IsNull(i) ? Numeric() : NumericAt(numerics, i)).Encode());
  }
  Vector result = builder.Finish();
  result.constant = numerics.constant;
  result.size = numerics.size;
  result.nulls = numerics.nulls;
  return result;
}

void AlignNumerics(std::span<Vector> numerics) {
  uint8_t scale = 0;
  for (const Vector& vector : numerics) scale = std::max(scale, vector.scale);
  for (Vector& vector : numerics) {
    if (!IsEncoded(vector) && vector.scale == scale) continue;
    std::optional<Vector> rescaled = IsEncoded(vector) ? std::nullopt : Rescale(vector, scale);
    if (!rescaled) {
      for (Vector& any : numerics) any = EncodeNumerics(any);
      return;
    }
    vector = *std::move(rescaled);
  }
}

}  // namespace threescore
