// Finds the names in FROM clauses that could mean a common table, without binding anything.
#pragma once

#include <functional>

#include "engine/parser/ast.h"

namespace threescore::binder {

// `obstacle` is what the name stands within that a recursive query's own name may not, such as "an
// outer join"; or "".
using ReferenceVisitor = std::function<void(const ast::QualifiedName&, std::string_view obstacle)>;

// Both skip the names that have a schema, or that a WITH inside defines.
void ForEachTableReference(const ast::Query& query, const ReferenceVisitor& visit);
void ForEachTableReference(const ast::CommonTable& table, const ReferenceVisitor& visit);

}  // namespace threescore::binder
