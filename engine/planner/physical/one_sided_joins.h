// A join on one inequality, such as `b.t <= a.t`, has a quadratic number of pairs. These rules find
// what a step above wants of them without listing them all.
#pragma once

#include "engine/planner/cost/estimator.h"

namespace threescore::planner {

// Both require that the joins below `node` have their keys and bounds, and leave other steps alone.
void UseRunningAggregates(Node& node, Draft& draft, Estimator& estimator);
void KeepNearestRows(Node& node, Draft& draft, Estimator& estimator);

}  // namespace threescore::planner
