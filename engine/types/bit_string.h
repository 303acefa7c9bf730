// bit and varbit, which are held as they print: one character, 0 or 1, for each bit.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/typmod.h"

namespace threescore {

// Binary digits, perhaps after a "b", or hexadecimal ones after an "x". Throws 22P02.
std::string ParseBits(std::string_view text);

// Eight to a byte, the last one filled with zeros.
std::string PackBits(std::string_view bits);
// Requires enough bytes.
std::string UnpackBits(std::string_view bytes, size_t count);

// Requires a typmod. kCut also pads a short value for bit(n).
std::string FitBits(const Type& type, std::string bits, Excess excess);

}  // namespace threescore
