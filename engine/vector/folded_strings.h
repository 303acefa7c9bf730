// Whole vectors of strings under a collation of SQL Server's (types/folding.h).
#pragma once

#include <optional>

#include "engine/types/collation.h"
#include "engine/vector/vector.h"

namespace threescore {

// Of a string type with such a collation.
inline std::optional<Folding> FoldingOf(const Type& type) {
  return type.collation != nullptr ? type.collation->folding : std::nullopt;
}

// Plain strings, which are equal as those of char(n) are if the rows are equal under the collation.
// NULLs stay, and so does a constant.
Vector FoldStrings(Folding folding, const Vector& strings);
// Plain strings without their trailing blanks. If none has any, the result has the same `data`.
Vector WithoutPadding(const Vector& strings);

}  // namespace threescore
