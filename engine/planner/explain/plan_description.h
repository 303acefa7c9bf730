// What EXPLAIN says of a plan, apart from how it is laid out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/plan/plan.h"

namespace threescore {

struct StepDescription {
  struct Detail {
    std::string_view name;  // Such as "join_filters".
    std::string value;
    bool is_count = false;  // Rather than a list or a condition.
  };

  std::string type;                // Such as "InnerJoin".
  std::string subject;             // A table, a condition or the like; or empty.
  std::string_view subject_label;  // Such as "Relation Name".
  std::vector<Detail> details;
  std::vector<std::string> output;
  std::string placement;
  // In hundreds of rows handled: before the first row comes out, and in all.
  double startup_cost = 0, total_cost = 0;
  double rows = 0;
  int width = 0;
  std::optional<NodeCounts> actual;
  // First the probe side of a join, then the side that is built.
  std::vector<StepDescription> inputs;
};

struct PlanDescription {
  StepDescription root;
  std::vector<StepDescription> shared;
};

// `counts` is empty unless the plan has run.
PlanDescription DescribePlan(const Query& physical, std::span<const NodeCounts> counts);

}  // namespace threescore
