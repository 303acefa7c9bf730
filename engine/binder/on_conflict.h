// INSERT ... ON CONFLICT, as a join of the proposed rows with the table on an index's keys. The
// statement's lock keeps other writers out, so what the join does not find is not there.
#pragma once

#include "engine/binder/write_target.h"

namespace threescore::binder {

// `plan` has the completed rows that the INSERT proposes, and `scope` is that of `target`. Makes
// them the rows to write, and the target's new row.
void BindOnConflict(Scope& scope, WriteTarget& target, const ast::Insert& insert, PlanPtr& plan);

}  // namespace threescore::binder
