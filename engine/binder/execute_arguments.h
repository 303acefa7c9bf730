#pragma once

#include "engine/binder/binder.h"

namespace threescore {

// The arguments of EXECUTE, as expressions of exactly these types that read no column.
std::vector<ExprPtr> BindExecuteArguments(const ast::Execute& execute,
                                          const std::vector<Type>& types,
                                          const BindContext& context);

}  // namespace threescore
