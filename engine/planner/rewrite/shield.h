// Keeps a subquery from failing on rows that no outer row asks for. Every rule respects which
// columns an expression mentions, so one that may fail is made to mention what it must wait for.
#pragma once

#include <functional>

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// The same value, which cannot be computed before it is joined with a row that holds `outer`.
// Leaves alone what cannot fail or mentions them already. Requires that there is such a column.
ExprPtr TieToOuterRow(const ExprPtr& expr, const ColumnSet& outer, const Draft& draft);

// Changes each side of an equality, so that it can still be a join's key, and any other term whole.
ExprPtr ChangeSides(const ExprPtr& term, const std::function<ExprPtr(const ExprPtr&)>& change);

// For a dependent join whose left input is not correlated. `guard` holds for the left rows that run
// the subquery. If a term compares its result with the columns `tested`, it may run as soon as
// their tables have a row, as in PostgreSQL. That spares us keeping the whole join above them.
void ShieldSubquery(Node& join, const Exprs& guard, const ColumnSet& tested, Draft& draft);

}  // namespace threescore::planner
