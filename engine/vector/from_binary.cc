// FromBinary of wire_form.h: a loop for each common type. If one meets anything unusual,
// ParseBinary reads the column instead, and finds the error if there is one.
#include <algorithm>
#include <bit>

#include "engine/types/big_endian.h"
#include "engine/types/calendar.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/utf8.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

using MaybeVector = std::optional<Vector>;

// Has read(form, out) read each row that is not NULL; it returns false to give up.
template <typename T, typename Read>
MaybeVector ReadRows(const Vector& forms, const Read& read) {
  Vector result = Vector::Allocate(LayoutOf<T>(), forms.size);
  T* const out = result.mutable_values<T>();
  const auto* const in = forms.values<std::string_view>();
  const uint8_t* const nulls = forms.nulls.get();
  T last{};
  for (size_t row = 0; row < forms.size; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    if (!read(in[row], out[row])) return std::nullopt;
    last = out[row];
  }
  // A value that is there anyway widens no bounds.
  for (size_t row = 0; nulls != nullptr && row < forms.size; ++row) {
    if (nulls[row] != 0) out[row] = last;
  }
  return result;
}

template <typename Sent, typename InRange>
MaybeVector ReadIntegers(const Vector& forms, const InRange& in_range) {
  const MaybeVector wide = ReadRows<int64_t>(forms, [&](std::string_view form, int64_t& out) {
    if (form.size() != sizeof(Sent)) return false;
    out = LoadBigEndian<Sent>(&form[0]);
    return in_range(out);
  });
  return wide ? MaybeVector(Narrow(*wide)) : std::nullopt;
}

template <typename Real, typename Bits>
MaybeVector ReadFloats(const Vector& forms) {
  return ReadRows<double>(forms, [](std::string_view form, double& out) {
    if (form.size() == sizeof(Bits)) out = std::bit_cast<Real>(LoadBigEndian<Bits>(&form[0]));
    return form.size() == sizeof(Bits);
  });
}

MaybeVector ReadIntervals(const Vector& forms) {
  return ReadRows<Interval>(forms, [](std::string_view form, Interval& out) {
    if (form.size() != 16) return false;
    out = {LoadBigEndian<int64_t>(&form[0]), LoadBigEndian<int32_t>(&form[8]),
           LoadBigEndian<int32_t>(&form[12])};
    return true;
  });
}

constexpr int kMaxNarrowDigits = 18;
constexpr size_t kNumericHeaderBytes = 8;

int DisplayScale(std::string_view form) { return LoadBigEndian<uint16_t>(&form[6]); }

// The number times 10^scale, if that fits and needs no rounding.
bool ReadDecimal(std::string_view form, int scale, int64_t& out) {
  constexpr uint16_t kNegative = 0x4000;
  constexpr int kMaxGroups = 8;
  if (form.size() < kNumericHeaderBytes) return false;
  const int count = LoadBigEndian<uint16_t>(&form[0]), weight = LoadBigEndian<int16_t>(&form[2]);
  const auto sign = LoadBigEndian<uint16_t>(&form[4]);
  const int shown = DisplayScale(form);
  if (count > kMaxGroups || form.size() != kNumericHeaderBytes + 2 * count || shown > scale ||
      (sign != 0 && sign != kNegative)) {
    return false;
  }
  Int128 digits = 0;
  for (int i = 0; i < count; ++i) {
    const auto group = LoadBigEndian<uint16_t>(&form[kNumericHeaderBytes + 2 * i]);
    if (group >= 10'000) return false;
    digits = digits * 10'000 + group;
  }
  // Digits that its own scale hides are dropped.
  const int shift = 4 * (weight + 1 - count) + shown;
  if (std::abs(shift) > kMaxNarrowDigits || digits > INT64_MAX) return false;
  const auto power = static_cast<int64_t>(PowerOfTen(std::abs(shift)));
  out = static_cast<int64_t>(digits);
  if (shift < 0) out /= power;
  if (shift > 0 && __builtin_mul_overflow(out, power, &out)) return false;
  if (__builtin_mul_overflow(out, static_cast<int64_t>(PowerOfTen(scale - shown)), &out))
    return false;
  if (sign == kNegative) out = -out;
  return true;
}

MaybeVector ReadNumerics(const Type& type, const Vector& forms) {
  int scale = type.typmod < 0 ? 0 : type.scale(), least_scale = INT32_MAX;
  std::shared_ptr<uint8_t> shown;
  if (type.typmod < 0) {
    shown = AllocateArray<uint8_t>(forms.size);
    for (size_t row = 0; row < forms.size; ++row) {
      const std::string_view form = forms.values<std::string_view>()[row];
      const bool has_scale = !forms.IsNull(row) && form.size() >= kNumericHeaderBytes;
      shown.get()[row] = has_scale ? DisplayScale(form) : 0;
      if (!has_scale) continue;
      scale = std::max(scale, DisplayScale(form));
      least_scale = std::min(least_scale, DisplayScale(form));
    }
  }
  if (scale < 0 || scale > kMaxNarrowDigits) return std::nullopt;
  const int digits =
      type.typmod < 0 ? kMaxNarrowDigits : std::min(type.precision(), kMaxNarrowDigits);
  const auto limit = static_cast<int64_t>(PowerOfTen(digits));
  MaybeVector result = ReadRows<int64_t>(forms, [=](std::string_view form, int64_t& out) {
    return ReadDecimal(form, scale, out) && out > -limit && out < limit;
  });
  if (!result) return std::nullopt;
  result->scale = scale;
  if (least_scale < scale) result->display_scales = shown;
  return Narrow(*result);
}

// A text's binary form is its text form, once that is known to be valid.
Vector ReadTexts(const Type& type, const Vector& forms, size_t& failed_row) {
  const std::span texts(forms.values<std::string_view>(), forms.size);
  for (size_t row = 0; row < texts.size(); ++row) {
    bool plain = true;
    for (const char byte : texts[row]) plain &= static_cast<int8_t>(byte) > 0;
    if (plain) continue;
    try {
      ValidateUtf8(texts[row]);
    } catch (const SqlError&) {
      FromText(type, Slice(forms, 0, row), {}, &failed_row);  // An earlier error comes first.
      failed_row = row;
      throw;
    }
  }
  return FromText(type, forms, {}, &failed_row);
}

Vector ReadDocuments(TypeId type, const Vector& forms, size_t& row) {
  StringBuilder builder(forms.size);
  for (row = 0; row < forms.size; builder.EndRow(), ++row) {
    if (!forms.IsNull(row))
      builder.Append(ParseJsonBinary(type, forms.values<std::string_view>()[row]));
  }
  return builder.Finish();
}

MaybeVector ReadUsual(const Type& type, const Vector& forms, size_t& failed_row) {
  using enum TypeId;
  const TypeId id = type.id;
  const auto any = [](int64_t) { return true; };
  if (IsText(id) && id != kName) return ReadTexts(type, forms, failed_row);
  if (IsJsonType(id)) return ReadDocuments(id, forms, failed_row);
  if (id == kBytea) return forms;
  if (id == kNumeric) return ReadNumerics(type, forms);
  if (id == kInt2) return ReadIntegers<int16_t>(forms, any);
  if (id == kInt4) return ReadIntegers<int32_t>(forms, any);
  if (id == kInt8) return ReadIntegers<int64_t>(forms, any);
  if (id == kOid) return ReadIntegers<uint32_t>(forms, any);
  if (id == kBool) return ReadIntegers<uint8_t>(forms, [](int64_t byte) { return byte <= 1; });
  if (id == kFloat4) return ReadFloats<float, uint32_t>(forms);
  if (id == kFloat8) return ReadFloats<double, uint64_t>(forms);
  if (id == kDate) {
    return ReadIntegers<int32_t>(
        forms, [](int64_t day) { return IsDateInRange(day) || IsInfiniteDate(day); });
  }
  if (id == kUuid) {
    for (size_t row = 0; row < forms.size; ++row) {
      if (!forms.IsNull(row) && forms.values<std::string_view>()[row].size() != 16)
        return std::nullopt;
    }
    return forms;
  }
  if (id == kInterval && type.typmod < 0) return ReadIntervals(forms);
  if (id != kTime && id != kTimestamp && id != kTimestampTz) return std::nullopt;
  const auto step = static_cast<int64_t>(PowerOfTen(type.typmod < 0 ? 0 : 6 - type.typmod));
  return ReadIntegers<int64_t>(forms, [=](int64_t time) {
    if (id != kTime && IsInfiniteTimestamp(time)) return true;
    return (id == kTime ? time >= 0 && time <= kMicrosPerDay : IsTimestampInRange(time)) &&
           (step == 1 || time % step == 0);
  });
}

}  // namespace

Vector FromBinary(const Type& type, const Vector& forms, size_t* failed_row) {
  if (MaybeVector usual = ReadUsual(type, forms, *failed_row)) {
    usual->nulls = forms.nulls;
    return *std::move(usual);
  }
  std::vector<Value> values(forms.size);
  for (size_t& row = *failed_row = 0; row < forms.size; ++row) {
    if (!forms.IsNull(row)) values[row] = ParseBinary(type, forms.values<std::string_view>()[row]);
  }
  return Vector::FromValues(type, values);
}

}  // namespace threescore
