#pragma once

#include <string>
#include <string_view>

namespace threescore {

// As SQL must write a name: in double quotes unless it is a plain word and no keyword.
std::string QuoteIdentifier(std::string_view name);
// In single quotes, with its own doubled.
std::string SingleQuoted(std::string_view text);

}  // namespace threescore
