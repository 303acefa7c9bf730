#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "engine/execution/join/shared_filters.h"
#include "engine/execution/node_context.h"
#include "engine/execution/operators/shared_rows.h"
#include "engine/execution/recursion/round_plan.h"

#include "engine/execution/scan/scan_hints.h"
#include "engine/execution/stream.h"

namespace threescore {

// Turns the parts of a physical plan that run on one node into fragments. It must outlive them, as
// must its arguments.
class NodeCompiler {
 public:
  NodeCompiler(const Query& query, NodeContext context);

  // On the control node, the first fragment puts the query's rows in `result`, then calls `finish`.
  std::vector<Fragment> Compile(const std::shared_ptr<Sink>& result,
                                const std::function<void()>& finish);

 private:
  struct StepCompiler;

  bool alone() const { return context_.transport == nullptr; }
  bool RunsHere(const Plan& plan) const;
  uint32_t StepOf(const Plan& plan) const;
  Stream CompileNode(const Plan& plan, Fragment& fragment);
  Stream CompileStep(const Plan& plan, Fragment& fragment, const PlanCompiler& compile_input);

  const Query& query_;
  NodeContext context_;

  std::map<const Plan*, uint32_t> numbers_;
  std::deque<SharedRows> shared_;
  ScanHinter hinter_;
  std::set<const Plan*> aggregated_;  // Steps whose rows go to an aggregate here.
  std::optional<SharedJoinFilters> shared_filters_;
};

}  // namespace threescore
