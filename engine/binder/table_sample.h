// TABLESAMPLE, as a filter on a hash of each row's id.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

// `table` is the plan that reads what the clause follows. Throws 0A000 unless that is a scan.
PlanPtr SampleTable(Scope& scope, const ast::TableRef& syntax, const PlanPtr& table,
                    const Relation* relation);

}  // namespace threescore::binder
