// The formats of EXPLAIN.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/planner/explain/plan_description.h"

namespace threescore {

// What to show besides the steps. Times are in milliseconds.
struct ExplainExtras {
  bool costs = true, verbose = false;
  std::optional<double> planning_time, execution_time;
  // Steps run at the same time, so only the root has these.
  std::optional<double> first_row_time, last_row_time;
};

// PostgreSQL's layouts, which its tools parse.
std::vector<std::string> ExplainAsText(const PlanDescription& plan, const ExplainExtras& extras);
std::string ExplainAsJson(const PlanDescription& plan, const ExplainExtras& extras);
// One line for each step, with its inputs indented below it. The shared plans follow the root's.
std::vector<std::string> ExplainCompactly(const PlanDescription& plan, const ExplainExtras& extras);

}  // namespace threescore
