// LIKE, ILIKE and their negations, and like_escape, which rewrites a pattern that has ESCAPE.
#pragma once

#include "engine/functions/function.h"

namespace threescore {

// These fail only for a pattern, their second argument, that ends in a backslash.
bool IsLikeOperator(const ScalarFunction& function);

// Throws 22025 for more than one character after ESCAPE.
void RequireEscapeCharacter(std::string_view escape);

}  // namespace threescore
