// A physical plan as the numbered steps that monitoring shows. Each move is one, together with the
// work that feeds it; so is each shared plan; and the last gives the result or writes the table.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/plan.h"

namespace threescore {

struct PlanSteps {
  explicit PlanSteps(const Query& query);

  enum class Role : uint8_t { kMove, kShared, kLast };
  struct Step {
    Role role;
    const Plan* top;
    uint32_t number;  // That of `top`, in the order of ForEachNode.
  };
  struct Member {
    const Plan* plan;
    uint32_t step;           // For a move, the step that reads its rows.
    bool is_output = false;  // Its rows are those that the step gives.
  };

  std::vector<Step> steps;      // A step comes after those that it reads.
  std::vector<Member> members;  // By node number.
  bool scans = false, writes = false;

 private:
  void AddTree(const Plan& root, Role role);
  void Add(const Plan& plan, uint32_t step, bool is_output);
};

}  // namespace threescore
