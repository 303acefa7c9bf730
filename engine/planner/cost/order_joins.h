#pragma once

#include "engine/planner/cost/estimator.h"

namespace threescore::planner {

// Estimates every node, and rebuilds each region of joins in its cheapest order, with the side to
// build on the right. Requires that no join is dependent and that aggregates are expanded.
void OrderJoins(Draft& draft, Estimator& estimator);

}  // namespace threescore::planner
