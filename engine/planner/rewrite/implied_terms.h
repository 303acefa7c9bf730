// Terms that follow from others, and that can go where those cannot. None of them can fail.
#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// a = b AND a < 5  =>  b < 5, through any number of equalities. Returns only new terms.
Exprs ImpliedByEqualities(const Exprs& terms);

// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)  =>  a.x IN (1, 3), for the columns of a.
// A null pointer if `term` is not such an OR.
ExprPtr ImpliedByOr(const Expr& term, const ColumnSet& columns);

}  // namespace threescore::planner
