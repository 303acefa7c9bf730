// Numeric's arithmetic. Each operation tries 128 bits, then GMP.
#include "engine/types/numeric.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/limits.h"
#include "engine/types/number_text.h"
#include "engine/types/numeric_internals.h"

namespace threescore {
namespace {

using Internals = NumericInternals;
using Rounding = Numeric::Rounding;

bool IsFast(Int128 unscaled) { return Magnitude(unscaled) < UInt128(PowerOfTen(kMaxFastDigits)); }

mpz_class ToBig(Int128 integer) {
  const UInt128 magnitude = Magnitude(integer);
  mpz_class big;
  mpz_import(big.get_mpz_t(), 1, 1, sizeof magnitude, 0, 0, &magnitude);
  if (integer < 0) big = -big;
  return big;
}

std::optional<Int128> ToFast(const mpz_class& big) {
  if (mpz_sizeinbase(big.get_mpz_t(), 2) > 127) return std::nullopt;
  Int128 magnitude = 0;
  mpz_export(&magnitude, nullptr, 1, sizeof magnitude, 0, 0, big.get_mpz_t());
  if (!IsFast(magnitude)) return std::nullopt;
  return sgn(big) * magnitude;
}

// For both Int128 and mpz_class. Requires divisor > 0.
template <typename T>
T Quotient(const T& dividend, const T& divisor, Rounding rounding) {
  T quotient = dividend / divisor;
  const T remainder = dividend - quotient * divisor;
  const bool half_away = rounding == Rounding::kHalfAway;
  if (remainder > 0 &&
      (half_away ? remainder >= divisor - remainder : rounding == Rounding::kCeiling)) {
    ++quotient;
  }
  if (remainder < 0 &&
      (half_away ? -remainder >= divisor + remainder : rounding == Rounding::kFloor)) {
    --quotient;
  }
  return quotient;
}

// The infinity of that sign, or NaN for 0.
Numeric Special(int sign) { return sign == 0 ? Numeric::NaN() : Numeric::Infinity(sign < 0); }

// Orders -Infinity, the finite values, Infinity and NaN.
int Rank(const Numeric& numeric) {
  return numeric.is_finite() ? 0 : numeric.is_nan() ? 2 : numeric.sign();
}

int DivisionScale(const Numeric& dividend, const Numeric& divisor) {
  const auto a = Internals::Leading(dividend), b = Internals::Leading(divisor);
  const int weight = a.weight - b.weight - (a.value <= b.value);
  return std::min(std::max({kMinSignificantDigits - 4 * weight, dividend.scale(), divisor.scale()}),
                  kMaxInexactScale);
}

// top * 10^shift / bottom, taking as many digits at a time as 128 bits allow. Nullopt if the
// quotient does not fit. Requires bottom > 0.
std::optional<Int128> LongDivision(Int128 top, int shift, Int128 bottom, Rounding rounding) {
  Int128 whole = 0;
  while (true) {
    const int step =
        std::min(shift, kMaxFastDigits - CountDigits(std::max(Magnitude(top), Magnitude(whole))));
    if (step == 0 && shift > 0) return std::nullopt;
    top *= PowerOfTen(step);
    whole *= PowerOfTen(step);
    shift -= step;
    if (shift == 0) return whole + Quotient(top, bottom, rounding);
    const Int128 digits = top / bottom;
    whole += digits;
    top -= digits * bottom;
  }
}

}  // namespace

mpz_class BigPowerOfTen(int exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

void ThrowNumericOverflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value overflows numeric format");
}

Numeric NumericInternals::Make(mpz_class unscaled, int scale) {
  if (scale > kMaxScale || (unscaled != 0 && scale < -kMaxWholeDigits)) ThrowNumericOverflow();
  if (scale < 0 && unscaled != 0) unscaled *= BigPowerOfTen(-scale);
  Numeric result;
  result.scale_ = std::max(scale, 0);
  if (const auto fast = ToFast(unscaled)) {
    result.small_ = *fast;
    return result;
  }
  // GMP's count of digits is exact or one too many.
  const bool near_limit = mpz_sizeinbase(unscaled.get_mpz_t(), 10) > size_t{kMaxWholeDigits};
  result.big_ = std::make_shared<Numeric::Big>(Numeric::Big{std::move(unscaled)});
  if (near_limit && Exponent(result) >= kMaxWholeDigits) ThrowNumericOverflow();
  return result;
}

mpz_class NumericInternals::Unscaled(const Numeric& numeric, int scale) {
  mpz_class unscaled = numeric.big_ != nullptr ? numeric.big_->unscaled : ToBig(numeric.small_);
  if (scale > numeric.scale_) unscaled *= BigPowerOfTen(scale - numeric.scale_);
  return unscaled;
}

int NumericInternals::Exponent(const Numeric& numeric) {
  if (numeric.big_ == nullptr) return CountDigits(Magnitude(numeric.small_)) - 1 - numeric.scale_;
  const mpz_class& unscaled = numeric.big_->unscaled;
  const int at_most = static_cast<int>(mpz_sizeinbase(unscaled.get_mpz_t(), 10)) - 1;
  return at_most - (abs(unscaled) < BigPowerOfTen(at_most)) - numeric.scale_;
}

NumericInternals::LeadingGroup NumericInternals::Leading(const Numeric& numeric) {
  if (numeric.sign() == 0) return {};
  const int weight = Exponent(numeric) >> 2;
  const int dropped_digits = 4 * weight + numeric.scale_;
  if (numeric.big_ != nullptr) {
    const mpz_class group = abs(numeric.big_->unscaled) / BigPowerOfTen(dropped_digits);
    return {weight, static_cast<int>(group.get_si())};
  }
  const UInt128 magnitude = Magnitude(numeric.small_);
  return {weight, static_cast<int>(dropped_digits > 0 ? magnitude / PowerOfTen(dropped_digits)
                                                      : magnitude * PowerOfTen(-dropped_digits))};
}

Numeric::Numeric(Int128 unscaled, int scale) : small_(unscaled), scale_(scale) {
  constexpr int kNarrowDigits = 19;
  if (scale < 0 && scale >= -kNarrowDigits && unscaled == static_cast<int64_t>(unscaled)) {
    small_ *= PowerOfTen(-scale);
    scale_ = 0;
  } else if (!IsFast(unscaled) || scale < 0 || scale > kMaxScale) {
    *this = Internals::Make(ToBig(unscaled), scale);
  }
}

Numeric Numeric::NaN() {
  Numeric nan;
  nan.big_ = std::make_shared<Big>(Big{0, false});
  return nan;
}

Numeric Numeric::Infinity(bool negative) {
  Numeric infinity;
  infinity.big_ = std::make_shared<Big>(Big{negative ? -1 : 1, false});
  return infinity;
}

bool Numeric::IsHuge() const { return big_->finite; }

int Numeric::sign() const {
  return big_ != nullptr ? sgn(big_->unscaled) : (small_ > 0) - (small_ < 0);
}

std::optional<Int128> Numeric::Unscaled(int scale) const {
  if (big_ == nullptr && (scale == scale_ || small_ == 0)) return small_;
  if (!is_finite()) return std::nullopt;
  if (scale < scale_) {
    const Numeric cut = Round(scale, Rounding::kTowardZero);
    if (cut != *this) return std::nullopt;
    if (cut.big_ == nullptr && cut.scale_ == scale) return cut.small_;
    return ToFast(Internals::Unscaled(cut, cut.scale_) / BigPowerOfTen(cut.scale_ - scale));
  }
  const int added = scale - scale_;
  if (big_ != nullptr || added > kMaxFastDigits ||
      Magnitude(small_) >= UInt128(PowerOfTen(kMaxFastDigits - added))) {
    return std::nullopt;
  }
  return small_ * PowerOfTen(added);
}

int64_t Numeric::ToInteger(TypeId type) const {
  if (!is_finite()) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot convert {} to {}",
                   is_nan() ? "NaN" : "infinity", InfoOf(type).sql_name);
  }
  const std::optional<Int128> whole = Round(0).Unscaled(0);
  if (!whole || *whole < MinOf(type) || *whole > MaxOf(type)) ThrowOutOfRange(type);
  return static_cast<int64_t>(*whole);
}

std::weak_ordering operator<=>(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return Rank(a) <=> Rank(b);
  const int scale = std::max(a.scale_, b.scale_);
  if (const auto x = a.Unscaled(scale), y = b.Unscaled(scale); x && y) return *x <=> *y;
  return cmp(Internals::Unscaled(a, scale), Internals::Unscaled(b, scale)) <=> 0;
}

Numeric Numeric::operator-() const {
  if (big_ == nullptr) return {-small_, scale_};
  return is_finite() ? Internals::Make(-big_->unscaled, scale_) : Special(-sign());
}

Numeric operator+(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return Numeric::NaN();
  if (!a.is_finite() || !b.is_finite()) return Special(Rank(a) + Rank(b));
  const int scale = std::max(a.scale_, b.scale_);
  const auto x = a.Unscaled(scale), y = b.Unscaled(scale);
  if (Int128 sum = 0; x && y && !__builtin_add_overflow(*x, *y, &sum)) return {sum, scale};
  return Internals::Make(Internals::Unscaled(a, scale) + Internals::Unscaled(b, scale), scale);
}

Numeric operator-(const Numeric& a, const Numeric& b) { return a + -b; }

Numeric operator*(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return Special(a.sign() * b.sign());
  const int scale = a.scale_ + b.scale_;
  if (Int128 product = 0; a.big_ == nullptr && b.big_ == nullptr && scale <= kMaxScale &&
                          !__builtin_mul_overflow(a.small_, b.small_, &product)) {
    return {product, scale};
  }
  mpz_class product = Internals::Unscaled(a, a.scale_) * Internals::Unscaled(b, b.scale_);
  if (scale > kMaxScale) {
    product = Quotient(product, BigPowerOfTen(scale - kMaxScale), Rounding::kHalfAway);
  }
  return Internals::Make(std::move(product), std::min(scale, kMaxScale));
}

Numeric Numeric::Divide(const Numeric& divisor, int scale, Rounding rounding) const {
  if (is_nan() || divisor.is_nan()) return NaN();
  const int divisor_sign = divisor.sign();
  if (divisor_sign == 0) ThrowDivisionByZero();
  if (!is_finite()) return Special(divisor.is_finite() ? sign() * divisor_sign : 0);
  if (!divisor.is_finite()) return {};
  // The quotient of the unscaled values has the difference of their scales.
  const int bottom_scale = std::max(divisor.scale_, scale_ - scale);
  const int top_scale = bottom_scale + scale;
  if (const auto bottom = divisor.Unscaled(bottom_scale); bottom && big_ == nullptr) {
    const std::optional<Int128> quotient =
        LongDivision(small_ * divisor_sign, top_scale - scale_, *bottom * divisor_sign, rounding);
    if (quotient) return {*quotient, scale};
  }
  return Internals::Make(
      Quotient<mpz_class>(Internals::Unscaled(*this, top_scale) * divisor_sign,
                          Internals::Unscaled(divisor, bottom_scale) * divisor_sign, rounding),
      scale);
}

Numeric operator/(const Numeric& a, const Numeric& b) {
  return a.Divide(b, a.is_finite() && b.is_finite() ? DivisionScale(a, b) : 0);
}

Numeric operator%(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return Numeric::NaN();
  if (b.sign() == 0) ThrowDivisionByZero();
  if (!a.is_finite()) return Numeric::NaN();
  if (!b.is_finite()) return a;
  const int scale = std::max(a.scale_, b.scale_);
  if (const auto x = a.Unscaled(scale), y = b.Unscaled(scale); x && y) return {*x % *y, scale};
  return Internals::Make(Internals::Unscaled(a, scale) % Internals::Unscaled(b, scale), scale);
}

Numeric Numeric::Round(int scale, Rounding rounding) const {
  if (!is_finite() || scale == scale_) return *this;
  return Divide({1, 0}, std::clamp(scale, -kMaxWholeDigits - 1, kMaxScale), rounding);
}

Numeric Numeric::TrimScale() const {
  if (big_ == nullptr) {
    Numeric trimmed = *this;
    for (; trimmed.scale_ > 0 && trimmed.small_ % 10 == 0; --trimmed.scale_) trimmed.small_ /= 10;
    return trimmed;
  }
  if (!is_finite()) return *this;
  mpz_class rest;
  const int zeros =
      mpz_remove(rest.get_mpz_t(), big_->unscaled.get_mpz_t(), mpz_class(10).get_mpz_t());
  return Internals::Make(std::move(rest), scale_ - zeros);
}

Numeric Numeric::Constrain(int precision, int scale) const {
  Numeric rounded = Round(scale);
  const int whole_digits = precision - scale;
  if (rounded.sign() == 0 || (is_finite() && Internals::Exponent(rounded) < whole_digits)) {
    return rounded;
  }
  const std::string rule = !is_finite()
                               ? "cannot hold an infinite value"
                               : "must round to an absolute value less than " +
                                     (whole_digits == 0 ? "1" : fmt::format("10^{}", whole_digits));
  throw SqlError(SqlState::kNumericValueOutOfRange, "numeric field overflow")
      .Detail("A field with precision {}, scale {} {}.", precision, scale, rule);
}

}  // namespace threescore
