// Numeric to and from text, which is also its encoded form, and floats.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/base/serial.h"
#include "engine/types/number_text.h"
#include "engine/types/numeric_internals.h"
#include "engine/types/scan.h"

namespace threescore {

Numeric Numeric::Parse(std::string_view text) {
  std::string_view rest = TrimSpaces(text);
  if (rest.size() == 3 && LowerAscii(rest) == "nan") return NaN();
  const bool negative = TakeSign(rest);
  if (!rest.empty() && IsLetter(rest[0])) {
    const std::string word = LowerAscii(rest);
    if (word == "inf" || word == "infinity") return Infinity(negative);
  }
  std::string_view whole = TakeDigits(rest);
  const std::string_view fraction = TakeChar(rest, '.') ? TakeDigits(rest) : "";
  if (whole.empty() && fraction.empty()) ThrowInvalidSyntax(TypeId::kNumeric, text);
  Int128 scale = fraction.size();
  if (TakeChar(rest, 'e') || TakeChar(rest, 'E')) {
    TakeWhile(rest, IsSpace);
    const bool shrinks = TakeSign(rest);
    const std::string_view exponent = TakeDigits(rest);
    if (exponent.empty()) ThrowInvalidSyntax(TypeId::kNumeric, text);
    if (DigitsValue(exponent) >= INT32_MAX / 2) ThrowNumericOverflow();
    scale += shrinks ? DigitsValue(exponent) : -DigitsValue(exponent);
  }
  if (!rest.empty()) ThrowInvalidSyntax(TypeId::kNumeric, text);

  TakeWhile(whole, [](char c) { return c == '0'; });
  const size_t digits = whole.size() + fraction.size();
  if (scale > kMaxScale || digits > kMaxWholeDigits + kMaxScale) ThrowNumericOverflow();
  if (digits > kMaxFastDigits) {
    const mpz_class unscaled(std::string(negative ? "-" : "").append(whole).append(fraction), 10);
    return NumericInternals::Make(unscaled, static_cast<int>(scale));
  }
  Int128 unscaled = 0;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) unscaled = unscaled * 10 + (digit - '0');
  }
  return {negative ? -unscaled : unscaled, static_cast<int>(scale)};
}

std::string Numeric::ToString() const {
  if (big_ == nullptr && scale_ <= kMaxFastDigits) {
    char text[kMaxWrittenBytes];
    return {text, WriteDecimal(small_, scale_, text)};
  }
  if (!is_finite()) return is_nan() ? "NaN" : sign() < 0 ? "-Infinity" : "Infinity";
  std::string text = NumericInternals::Unscaled(Abs(), scale_).get_str();
  text.insert(0, std::max(scale_ + 1 - static_cast<int>(text.size()), 0), '0');
  if (scale_ > 0) text.insert(text.size() - scale_, 1, '.');
  return sign() < 0 ? '-' + text : text;
}

std::string Numeric::Encode() const { return ToString(); }

// A NULL row's slot may be empty.
Numeric Numeric::Decode(std::string_view bytes) { return bytes.empty() ? Numeric() : Parse(bytes); }

void Numeric::Serialize(ByteWriter& writer) const { writer.Write(Encode()); }

Numeric Numeric::Deserialize(ByteReader& reader) { return Decode(reader.Read<std::string_view>()); }

Numeric Numeric::FromDouble(double real, int digits) {
  if (std::isnan(real)) return NaN();
  char text[kMaxWrittenBytes];
  return Parse(
      {text, std::to_chars(text, std::end(text), real, std::chars_format::general, digits).ptr});
}

double Numeric::ToDouble() const {
  // The quotient of two exact doubles is rounded once.
  if (big_ == nullptr && Magnitude(small_) <= uint64_t{1} << 53 && scale_ <= 22) {
    return static_cast<double>(small_) / static_cast<double>(PowerOfTen(scale_));
  }
  return ParseFloat(TypeId::kFloat8, ToString());
}

}  // namespace threescore
