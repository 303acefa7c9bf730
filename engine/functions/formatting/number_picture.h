// A picture such as 'FM9,990.00', compiled for to_char and to_number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace threescore::formatting {

enum class NumberMark : uint8_t {
  kNine,
  kZero,
  kPoint,
  kGroup,
  kCurrency,
  kRoman,
  kOrdinal,
  kMinus,
  kPlus,
  kSign,
  kLiteral,
  // These say how, and have no place of their own.
  kFill,
  kAnchoredSign,
  kBrackets,
  kShift,
  kExponent,
  kBlank,
  kIgnored,
};

struct NumberItem {
  NumberMark mark;
  std::string text;  // As written.
};

struct NumberPicture {
  // Throws 42601 for marks that do not go together.
  explicit NumberPicture(std::string_view picture);

  bool Has(NumberMark mark) const { return (marks >> static_cast<int>(mark) & 1) != 0; }
  bool has_minus() const { return Has(NumberMark::kMinus) || Has(NumberMark::kSign); }
  bool has_plus() const { return Has(NumberMark::kPlus) || Has(NumberMark::kSign); }

  std::vector<NumberItem> items;
  uint32_t marks = 0;
  int whole_digits = 0, decimals = 0;
  int shift = 0;         // The digits after V.
  int first_zero = -1;   // The place among the whole digits from which zeros lead, if they do.
  int zeros_end = 0;     // How many digits there are up to the last 0.
  int sign_place = -1;   // How many digits come before an S that precedes the point.
  size_t max_bytes = 0;  // Of what it prints.

 private:
  void Add(NumberMark mark);
};

}  // namespace threescore::formatting
