// to_number. Each mark of the picture passes over about one character, and the digits are kept.
#include "engine/functions/formatting/number_picture.h"
#include "engine/functions/parameters.h"
#include "engine/types/numeric_math.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore::formatting {
namespace {

using enum NumberMark;
using Text = std::string_view;

class DigitCollector {
 public:
  DigitCollector(Text text, const NumberPicture& picture) : picture_(picture), rest_(text) {
    for (const NumberItem& item : picture.items) {
      if (rest_.empty()) break;
      item.mark <= kPoint ? ReadPlace(item.mark) : ReadMark(item);
    }
    if (number_.back() == '.') number_.pop_back();
  }

  // With a sign or a blank in front.
  const std::string& number() const { return number_; }
  int decimals() const { return decimals_; }

 private:
  bool lacks_sign() const { return number_[0] == ' '; }

  bool TakeSignAmong(Text signs) {
    if (rest_.empty() || signs.find(rest_[0]) == Text::npos) return false;
    number_[0] = rest_[0] == '+' ? '+' : '-';
    rest_.remove_prefix(1);
    return true;
  }

  void SkipUnlessData(int characters) {
    for (; characters > 0 && !rest_.empty(); --characters) {
      if (Text("0123456789.,+-").find(rest_[0]) != Text::npos) return;
      rest_.remove_prefix(CharacterBytes(rest_[0]));
    }
  }

  void ReadMark(const NumberItem& item) {
    if (item.mark == kLiteral) {
      rest_.remove_prefix(FirstCharacters(rest_, CountCharacters(item.text)).size());
    } else if (item.mark == kGroup) {
      if (!picture_.Has(kFill)) TakeChar(rest_, ',');
    } else if (item.mark == kOrdinal) {
      if (!picture_.Has(kPoint)) SkipUnlessData(2);
    } else if (item.mark == kCurrency || !TakeSignAmong(item.mark == kMinus  ? "-"
                                                        : item.mark == kPlus ? "+"
                                                                             : "-+")) {
      SkipUnlessData(1);
    }
  }

  void ReadPlace(NumberMark mark) {
    TakeChar(rest_, ' ');
    if (lacks_sign() && mark != kPoint && digits_ == 0) {
      TakeSignAmong(picture_.Has(kBrackets) ? "-+<" : "-+");
    }
    if (rest_.empty()) return;
    const char c = rest_[0];
    const bool digit = IsDigit(c), point = c == '.' && picture_.Has(kPoint) && !after_point_;
    if (digit && after_point_ && decimals_ == picture_.decimals) return rest_.remove_prefix(1);
    if (digit || point) number_ += c;
    digits_ += digit;
    decimals_ += digit && after_point_;
    after_point_ |= point;
    const bool sign_may_follow = lacks_sign() && digits_ > 0;
    if (sign_may_follow && (picture_.has_minus() || picture_.has_plus()) && TakeSignAmong("-+"))
      return;
    rest_.remove_prefix(1);
    if (sign_may_follow && picture_.Has(kAnchoredSign) && (digit || point)) TakeSignAmong("-+");
  }

  const NumberPicture& picture_;
  Text rest_;
  std::string number_ = " ";
  int digits_ = 0, decimals_ = 0;
  bool after_point_ = false;
};

std::optional<Numeric> ToNumber(Text text, const Compiled<NumberPicture>& picture) {
  if (picture.items.empty() && picture.marks == 0) return std::nullopt;
  if (picture.Has(kRoman) || picture.Has(kExponent)) {
    throw SqlError(SqlState::kFeatureNotSupported, "\"{}\" not supported for input",
                   picture.Has(kExponent) ? "EEEE" : "RN");
  }
  const DigitCollector digits(text, picture);
  const int precision = picture.whole_digits + picture.shift + digits.decimals();
  Numeric number = Numeric::Parse(digits.number()).Constrain(precision, digits.decimals());
  if (!picture.Has(kShift)) return number;
  return number * Power(Numeric(10, 0), Numeric(-picture.shift, 0));
}

}  // namespace
}  // namespace threescore::formatting

namespace threescore {

void RegisterNumberReading(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry,
             {{"to_number", {kText, kText}, kNumeric, Rowwise<formatting::ToNumber>, kStable}});
}

}  // namespace threescore
