// Makes values fit a type's modifier: its length, its scale, or the fields that it keeps.
#pragma once

#include <cstddef>
#include <string_view>

#include "engine/types/value.h"

namespace threescore {

inline constexpr size_t kMaxNameBytes = 63;

// What becomes of a string that is too long, unless only by blanks.
enum class Excess : uint8_t { kError, kCut };

struct FittedText {
  std::string_view kept;
  size_t padding = 0;  // The blanks that char(n) adds.
};
// Requires IsText(type.id).
FittedText FitText(const Type& type, std::string_view text, Excess excess);

// Requires a value that is not NULL, nor an array.
Value ApplyTypmod(const Type& type, Value value, Excess excess = Excess::kError);

}  // namespace threescore
