#pragma once

#include "engine/planner/cost/estimator.h"

namespace threescore::planner {

// For an aggregate that has few groups, and so could use few threads, and DISTINCT calls of several
// arguments. Each argument gets an aggregate of its own, which can be divided by it.
//
//   count(DISTINCT x), count(DISTINCT y) by k  =>  Join(k IS NOT DISTINCT FROM k', of x, of y)
//
// The input is read once for each, so it must be a plain scan.
void SplitDistinctCalls(Node& node, Draft& draft, Estimator& estimator);

}  // namespace threescore::planner
