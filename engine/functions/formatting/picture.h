// What the pictures of dates and of numbers share.
#pragma once

#include <string>
#include <string_view>

namespace threescore::formatting {

// Removes what stands for itself from the start of a picture: one character, or a quoted run.
std::string TakeLiteral(std::string_view& picture);

// Removes `upper` from the start of a picture, if it is there all in upper or all in lower case.
bool TakeKeyword(std::string_view& picture, std::string_view upper);

// "st", "nd", "rd" or "th", for a text that ends in a number.
std::string_view OrdinalSuffix(std::string_view number, bool upper);

// Requires 1 to 3999. In upper case.
std::string RomanNumeral(int number);

}  // namespace threescore::formatting
