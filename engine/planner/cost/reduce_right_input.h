#pragma once

#include "engine/planner/cost/estimator.h"

namespace threescore::planner {

// A mark or single join always builds its right input. If the left has few of its keys, a semi join
// with a second scan of the table that they come from keeps the rest out. The inputs are estimated.
//
//   MarkJoin(a.k = b.k, a, b)  =>  MarkJoin(a.k = b.k, a, SemiJoin(b.k = a2.k, b, a2))
void ReduceRightInput(Node& join, Draft& draft, Estimator& estimator);

}  // namespace threescore::planner
