#pragma once

#include <optional>
#include <string>

#include "engine/expression/expr.h"

namespace threescore::planner {

// The one string that `column` holds if `term` is true, for a term that matches it with a pattern
// that has no wildcard, such as `LIKE 'a\_b'` or `~ '^(a_b)$'`.
std::optional<std::string> OnlyMatch(const Expr& term, ColumnId column);

}  // namespace threescore::planner
