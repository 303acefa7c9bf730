// Functions in FROM.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

struct FunctionRows {
  PlanPtr plan;
  ScopeTable table;  // Its column aliases are still to be applied.
};

// `alias` is the name of the whole, or "".
FunctionRows BindFunctionTable(Scope& scope, const ast::FunctionTable& node,
                               const std::string& alias);

}  // namespace threescore::binder
