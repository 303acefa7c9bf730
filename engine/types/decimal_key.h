#pragma once

#include <string>
#include <string_view>

namespace threescore {

// Takes the text that a finite numeric prints. Appends bytes that sort as its value does, and of
// which the first is 1, 2 or 3 by its sign.
void AppendDecimalKey(std::string_view text, std::string& key);

}  // namespace threescore
