#pragma once

#include <algorithm>

#include "engine/plan/plan.h"

namespace threescore {

// Whether the plan may give other rows in each round of a recursion. Its streams are then used
// again and again, while the stages that it adds run only once.
inline bool HasWorkScan(const Plan& plan) {
  return plan.As<WorkScan>() != nullptr ||
         std::ranges::any_of(plan.inputs, [](const PlanPtr& input) { return HasWorkScan(*input); });
}

}  // namespace threescore
