#include "engine/functions/formatting/picture.h"

#include "engine/base/error.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore::formatting {

std::string TakeLiteral(std::string_view& picture) {
  std::string literal;
  const auto take_character = [&] {
    const std::string_view character = FirstCharacters(picture, 1);
    literal += character;
    picture.remove_prefix(character.size());
  };
  if (!TakeChar(picture, '"')) {
    if (picture.starts_with("\\\"")) picture.remove_prefix(1);
    take_character();
    return literal;
  }
  while (!picture.empty() && !TakeChar(picture, '"')) {
    if (picture.size() > 1) TakeChar(picture, '\\');
    take_character();
  }
  return literal;
}

bool TakeKeyword(std::string_view& picture, std::string_view upper) {
  if (picture.empty() || UpperAscii(picture[0]) != upper[0]) return false;
  if (!picture.starts_with(upper) && !picture.starts_with(LowerAscii(upper))) return false;
  picture.remove_prefix(upper.size());
  return true;
}

std::string_view OrdinalSuffix(std::string_view number, bool upper) {
  if (number.empty() || !IsDigit(number.back())) {
    throw SqlError(SqlState::kInvalidTextRepresentation, "\"{}\" is not a number", number);
  }
  const bool teen = number.size() > 1 && number[number.size() - 2] == '1';
  const int last = number.back() - '0';
  return std::string_view(upper ? "THSTNDRD" : "thstndrd")
      .substr(teen || last > 3 ? 0 : 2 * last, 2);
}

std::string RomanNumeral(int number) {
  constexpr std::pair<int, std::string_view> kNumerals[] = {
      {1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
      {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
  std::string numeral;
  for (const auto& [value, letters] : kNumerals) {
    for (; number >= value; number -= value) numeral += letters;
  }
  return numeral;
}

}  // namespace threescore::formatting
