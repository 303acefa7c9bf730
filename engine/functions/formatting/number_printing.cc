// to_char of numbers. Each type is first written as plain digits, which are then laid out.
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "engine/functions/formatting/number_picture.h"
#include "engine/functions/formatting/picture.h"
#include "engine/functions/parameters.h"
#include "engine/types/limits.h"
#include "engine/types/number_text.h"
#include "engine/types/scan.h"

namespace threescore::formatting {
namespace {

using enum NumberMark;
using Text = std::string_view;
using Picture = Compiled<NumberPicture>;

// Puts the characters of a number into the places that a picture has for digits and the point.
class Typesetter {
 public:
  // `number` has `decimals` of them after its point, unless it is NaN or an infinity.
  Typesetter(const NumberPicture& picture, Text number, int decimals)
      : picture_(picture),
        fill_(!picture.Has(kFill)),
        negative_(TakeChar(number, '-')),
        decimals_(decimals) {
    const int places = picture.whole_digits + picture.shift;
    const auto whole = static_cast<int>(std::min(number.find('.'), number.size()));
    if (whole > places) {
      overflow_ = std::string(places, '#') + '.' + std::string(decimals, '#');
      number = overflow_;
    }
    digits_ = number;
    blanks_ = std::max(places - whole, 0);
    brackets_ = picture.Has(kBrackets) && (negative_ || fill_);
    anchored_ = picture.Has(kAnchoredSign);
    sign_trails_ = anchored_ && (picture.sign_place < 0 || picture.sign_place == places);
    sign_due_ = picture.has_minus() ? false : picture.has_plus() || negative_ || fill_ || anchored_;
    last_place_ = places + decimals - 2 + (blanks_ > 0 || sign_due_) + picture.Has(kPoint);
    if (!fill_ && picture.Has(kPoint) && digits_.find('.') != Text::npos) {
      last_needed_ = static_cast<int>(digits_.find_last_not_of('0'));
      if (picture.zeros_end > blanks_) {
        last_needed_ =
            std::max(last_needed_, std::min<int>(picture.zeros_end - blanks_, digits_.size() - 1));
      }
    }
  }

  char* Write(char* out) {
    for (const NumberItem& item : picture_.items) {
      if (ran_out_) break;
      out = item.mark <= kPoint ? WritePlace(item.mark, out) : WriteMark(item, out);
    }
    return out;
  }

 private:
  char* WriteBlank(char* out) const {
    *out = ' ';
    return out + fill_;
  }
  static char* Put(char c, char* out) {
    *out = c;
    return out + 1;
  }

  char* WriteMark(const NumberItem& item, char* out) const {
    switch (item.mark) {
      case kGroup:
        return after_digit_ ? Put(',', out) : WriteBlank(out);
      case kCurrency:
        return Put(' ', out);
      case kOrdinal:
        if (digits_[0] == '#' || negative_ || picture_.Has(kPoint)) return out;
        return WriteBytes(OrdinalSuffix(digits_, item.text == "T"), out);
      case kLiteral:
        return WriteBytes(item.text, out);
      default:
        if (item.mark == (negative_ ? kPlus : kMinus)) return WriteBlank(out);
        return Put(negative_ ? '-' : '+', out);
    }
  }

  // The sign goes right before the first digit, or right after the last.
  char* WritePlace(NumberMark mark, char* out) {
    const bool zero_leads = picture_.first_zero >= 0 && place_ >= picture_.first_zero;
    // As in "0.5", which is shown as ".5".
    const bool lone_zero =
        picture_.first_zero < 0 && next_ == 0 && digits_[0] == '0' && decimals_ != 0;
    const bool ends_at_point = last_needed_ >= 0 && digits_[last_needed_] == '.';
    if (sign_due_ && !sign_trails_ && (place_ >= blanks_ || zero_leads) &&
        (!lone_zero || ends_at_point)) {
      sign_due_ = false;
      out = negative_   ? Put(brackets_ ? '<' : '-', out)
            : anchored_ ? Put('+', out)
                        : WriteBlank(out);
    }
    after_digit_ = false;
    if (place_ < blanks_) {
      after_digit_ = zero_leads;
      out = zero_leads ? Put('0', out) : WriteBlank(out);
    } else {
      const bool exists = next_ < std::ssize(digits_);
      if (exists && digits_[next_] == '.') {
        out = Put('.', out);
      } else if (last_needed_ < 0 || next_ <= last_needed_ || mark == kZero) {
        ran_out_ = !exists;
        if (ran_out_) return out;
        after_digit_ = !lone_zero;
        out = !lone_zero || (!fill_ && ends_at_point) ? Put(digits_[next_], out) : WriteBlank(out);
      }
      next_ += exists;
    }
    if (place_++ != last_place_ || next_ == last_needed_) return out;
    if (brackets_ && !sign_due_) return Put(negative_ ? '>' : ' ', out);
    return sign_trails_ ? Put(negative_ ? '-' : '+', out) : out;
  }

  const NumberPicture& picture_;
  const bool fill_, negative_;
  const int decimals_;
  std::string overflow_;
  Text digits_;
  int blanks_, last_place_;
  int last_needed_ = -1;  // With FM, the last character that is not a trailing zero.
  int place_ = 0, next_ = 0;
  bool brackets_, anchored_, sign_trails_, sign_due_;
  bool after_digit_ = false, ran_out_ = false;
};

void PrintDigits(const NumberPicture& picture, Text number, int decimals, StringBuilder& out) {
  out.Commit(Typesetter(picture, number, decimals).Write(out.Reserve(picture.max_bytes + 1)));
}

void PrintRoman(const NumberPicture& picture, double number, StringBuilder& out) {
  constexpr size_t kWidth = 15;
  const bool fill = !picture.Has(kFill);
  std::string numeral = number >= 1 && number <= 3999 ? RomanNumeral(static_cast<int>(number))
                                                      : std::string(kWidth, '#');
  if (fill) numeral.insert(0, kWidth - numeral.size(), ' ');
  for (const NumberItem& item : picture.items) {
    if (item.mark == kSign) return;
    if (item.mark == kRoman) out.Append(item.text == "R" ? numeral : LowerAscii(numeral));
    if (item.mark == kLiteral) out.Append(item.text);
    const bool blank = item.mark == kGroup || item.mark == kMinus || item.mark == kPlus;
    if (item.mark == kCurrency || (fill && blank)) out.Append(" ");
  }
}

// For NaN and the infinities.
void PrintNoExponent(const NumberPicture& picture, StringBuilder& out) {
  out.Append(fmt::format(" {:#<{}}.{:#<{}}", "", picture.whole_digits, "", picture.decimals + 4));
}

void PrintExponential(const NumberPicture& picture, double number, StringBuilder& out) {
  if (!std::isfinite(number)) return PrintNoExponent(picture, out);
  constexpr int kMaxDecimals = 350;
  out.Append(fmt::format("{: .{}e}", number, std::min(picture.decimals, kMaxDecimals)));
}

void PrintExponential(const NumberPicture& picture, const Numeric& number, StringBuilder& out) {
  if (!number.is_finite()) return PrintNoExponent(picture, out);
  const std::string digits = number.Abs().ToString();
  const auto point = static_cast<int>(std::min(digits.find('.'), digits.size()));
  const auto first = static_cast<int>(digits.find_first_not_of("0."));
  const int exponent = number.sign() == 0 ? 0 : point - first - (first < point);
  const Numeric mantissa = number.Divide(Numeric(1, -exponent), std::min(picture.decimals, 1000));
  out.Append(
      fmt::format("{}{}e{:+03}", number.sign() < 0 ? "" : " ", mantissa.ToString(), exponent));
}

void PrintNumeric(StringBuilder& out, const Numeric& number, const Picture& picture) {
  if (picture.Has(kRoman)) {
    return PrintRoman(picture, static_cast<double>(number.ToInteger(TypeId::kInt4)), out);
  }
  if (picture.Has(kExponent)) return PrintExponential(picture, number, out);
  const int decimals = picture.decimals;
  const Numeric rounded =
      (picture.shift == 0 ? number : number * Numeric(1, -picture.shift)).Round(decimals);
  const std::optional<Int128> unscaled = rounded.Unscaled(decimals);
  if (!unscaled || *unscaled != static_cast<int64_t>(*unscaled) || decimals > kMaxFastDigits) {
    return PrintDigits(picture, rounded.ToString(), decimals, out);
  }
  char text[kMaxWrittenBytes];
  PrintDigits(picture, {text, WriteDecimal(static_cast<int64_t>(*unscaled), decimals, text)},
              decimals, out);
}

template <TypeId Type>
void PrintInteger(StringBuilder& out, int64_t number, const Picture& picture) {
  if (Type == TypeId::kInt4 && picture.Has(kExponent)) {
    return PrintExponential(picture, static_cast<double>(number), out);
  }
  if (picture.shift > 0 && !picture.Has(kRoman)) {
    (Numeric(number, 0) * Numeric(1, -picture.shift)).ToInteger(Type);  // For its check.
  }
  PrintNumeric(out, Numeric(number, 0), picture);
}

// Shows no more digits than the type is good for.
template <int Precision>
void PrintFloat(StringBuilder& out, double number, const Picture& picture) {
  if (picture.Has(kRoman)) return PrintRoman(picture, std::rint(number), out);
  if (picture.Has(kExponent)) return PrintExponential(picture, number, out);
  if (picture.shift > 0) {
    const double factor = std::pow(10.0, picture.shift);
    number = Precision == FLT_DIG ? static_cast<float>(number) * static_cast<float>(factor)
                                  : number * factor;
  }
  const Text word = std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
  const double whole = std::min(std::rint(std::abs(number)), 1e18);
  const int whole_digits = std::isfinite(number) ? CountDigits(static_cast<uint64_t>(whole))
                                                 : static_cast<int>(word.size()) - (number < 0);
  const int decimals = std::clamp(Precision - whole_digits, 0, picture.decimals);
  if (!std::isfinite(number)) return PrintDigits(picture, word, decimals, out);
  char text[DBL_MAX_10_EXP + DBL_DIG + 4];
  const char* end =
      std::to_chars(text, std::end(text), number, std::chars_format::fixed, decimals).ptr;
  PrintDigits(picture, {text, end}, decimals, out);
}

}  // namespace
}  // namespace threescore::formatting

namespace threescore {

void RegisterNumberPrinting(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {{"to_char", {kInt4, kText}, kText, Rowwise<formatting::PrintInteger<kInt4>>, kStable},
       {"to_char", {kInt8, kText}, kText, Rowwise<formatting::PrintInteger<kInt8>>, kStable},
       {"to_char", {kFloat4, kText}, kText, Rowwise<formatting::PrintFloat<FLT_DIG>>, kStable},
       {"to_char", {kFloat8, kText}, kText, Rowwise<formatting::PrintFloat<DBL_DIG>>, kStable},
       {"to_char", {kNumeric, kText}, kText, Rowwise<formatting::PrintNumeric>, kStable}});
}

}  // namespace threescore
