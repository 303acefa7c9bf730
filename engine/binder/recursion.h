// WITH RECURSIVE.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

// The tables of a WITH, not yet bound, each after those that it reads. Throws 42P19 or 0A000 for a
// recursion that has not the form that SQL allows.
std::vector<CommonTable> InDependencyOrder(const std::vector<ast::CommonTable>& with);

// Requires `table.reads_itself`.
Source BindRecursiveQuery(Binding& binding, const CommonTable& table);

// What the name of a recursive query means within it.
Source ReadWorkTable(Binding& binding, const CommonTable& table);

// Throws 42P19 if the scope has both aggregates and a work table.
void RefuseAggregatesOverWorkTable(const Scope& scope);

}  // namespace threescore::binder
