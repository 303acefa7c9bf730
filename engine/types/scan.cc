#include "engine/types/scan.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/numeric.h"

namespace threescore {

std::string LowerAscii(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = LowerAscii(c);
  return lower;
}

std::string UpperAscii(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = UpperAscii(c);
  return upper;
}

std::string_view TrimSpaces(std::string_view text) {
  TakeWhile(text, IsSpace);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

Int128 DigitsValue(std::string_view digits) {
  Int128 value = 0;
  for (const char digit : digits) value = std::min(value * 10 + (digit - '0'), PowerOfTen(20));
  return value;
}

void ThrowInvalidSyntax(TypeId type, std::string_view text) {
  const TypeInfo& info = InfoOf(type);
  const bool temporal = info.category == 'D' || info.category == 'T';
  throw SqlError(temporal ? SqlState::kInvalidDatetimeFormat : SqlState::kInvalidTextRepresentation,
                 "invalid input syntax for type {}: \"{}\"",
                 type == TypeId::kTime || type == TypeId::kTimestamp ? info.name : info.sql_name,
                 text);
}

}  // namespace threescore
