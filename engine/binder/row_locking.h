// SELECT ... FOR UPDATE and FOR SHARE. Whole tables are locked, through BindContext::lock_rows.
#pragma once

#include "engine/binder/scope.h"

namespace threescore::binder {

// For a SELECT whose clauses are bound in `scope`, and whose FROM is `from`. Throws 0A000 if its
// rows are not those of its tables, and 42P01 if OF names no table of FROM. False if SKIP
// LOCKED skips the rows of a table, and so all.
bool LockRows(const Scope& scope, const ast::Query& query, const Plan& from);

}  // namespace threescore::binder
