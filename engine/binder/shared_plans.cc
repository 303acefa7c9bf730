#include "engine/binder/shared_plans.h"
#include "engine/binder/access.h"

namespace threescore::binder {
namespace {

// Inlining a long chain of common tables would make a plan too deep.
constexpr int kMaxInlinedDepth = kMaxPlanDepth / 4;

struct Fate {
  size_t reads = 0;
  PlanPtr inlined;
  size_t index = 0;  // In Query::shared, unless it is inlined.
};

void CountReads(const Plan& plan, std::vector<Fate>& fates) {
  if (const auto* scan = plan.As<SharedScan>()) ++fates[scan->index].reads;
  for (const PlanPtr& input : plan.inputs) CountReads(*input, fates);
}

Plan Redirect(const Plan& plan, SharedScan scan, const Fate& fate) {
  if (fate.inlined == nullptr) {
    scan.index = fate.index;
    return {std::move(scan), {}, plan.output};
  }
  Project rename{scan.columns};
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    rename.exprs.push_back(MakeColumn(scan.sources[i], scan.columns[i].type));
  }
  return {std::move(rename), {fate.inlined}, plan.output};
}

PlanPtr Rebuild(Binding& binding, const PlanPtr& plan, const std::vector<Fate>& fates) {
  if (const auto* scan = plan->As<SharedScan>()) {
    return binding.Add(Redirect(*plan, *scan, fates[scan->index]));
  }
  std::vector<PlanPtr> inputs;
  inputs.reserve(plan->inputs.size());
  for (const PlanPtr& input : plan->inputs) inputs.push_back(Rebuild(binding, input, fates));
  if (inputs == plan->inputs) return plan;
  return binding.Add(Plan{plan->step, std::move(inputs), plan->output});
}

}  // namespace

Query AssembleQuery(Binding& binding, const PlanPtr& root) {
  if (binding.access != nullptr) binding.access->Check();
  Query query{.root = root, .next_column = binding.next_column()};
  if (binding.shared.empty()) return query;
  std::vector<Fate> fates(binding.shared.size());
  CountReads(*root, fates);
  for (size_t i = fates.size(); i-- > 0;) {
    if (fates[i].reads > 0) CountReads(*binding.shared[i].plan, fates);
  }
  for (size_t i = 0; i < fates.size(); ++i) {
    if (fates[i].reads == 0) continue;
    PlanPtr plan = Rebuild(binding, binding.shared[i].plan, fates);
    if (fates[i].reads == 1 && binding.shared[i].may_inline &&
        binding.DepthOf(*plan) <= kMaxInlinedDepth) {
      fates[i].inlined = std::move(plan);
    } else {
      fates[i].index = query.shared.size();
      query.shared.push_back(std::move(plan));
    }
  }
  query.root = Rebuild(binding, root, fates);
  return query;
}

}  // namespace threescore::binder
