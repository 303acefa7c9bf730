#pragma once

#include <string_view>

namespace threescore {

// The function behind engine/expression/value_check.h. It runs an expression, which this folder
// cannot do, so it has no `run` and the evaluator supplies one.
inline constexpr std::string_view kValueCheckName = "check_value";

}  // namespace threescore
