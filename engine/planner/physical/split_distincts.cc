#include "engine/planner/physical/split_distincts.h"

#include <algorithm>
#include <utility>

#include "engine/planner/draft/properties.h"
#include "engine/planner/rewrite/split_aggregate.h"

namespace threescore::planner {
namespace {

constexpr double kLeastRowsToSplit = 100'000;
// With more groups for each thread, dividing the rows by group keeps all threads busy.
constexpr double kMostGroupsPerThread = 2;

bool PaysToSplit(const Node& node, const Aggregate& aggregate, const Draft& draft) {
  const auto threads = static_cast<double>(draft.context.threads * draft.context.nodes);
  const auto is_simple = [](const AggregateCall& call) {
    return call.distinct ? !call.filter && call.order.empty() : CanSplit(call);
  };
  return node.input().rows >= kLeastRowsToSplit && node.rows <= kMostGroupsPerThread * threads &&
         std::ranges::all_of(aggregate.calls, is_simple) && IsPlainScan(node.input());
}

}  // namespace

void SplitDistinctCalls(Node& node, Draft& draft, Estimator& estimator) {
  auto* aggregate = node.As<Aggregate>();
  if (aggregate == nullptr || !PaysToSplit(node, *aggregate, draft)) return;
  const auto first = std::ranges::find(aggregate->calls, true, &AggregateCall::distinct);
  if (first == aggregate->calls.end()) return;
  Aggregate kept{aggregate->keys}, moved;
  for (const AggregateCall& call : aggregate->calls)
    (call.distinct && call.arguments != first->arguments ? moved : kept).calls.push_back(call);
  if (moved.calls.empty()) return;

  Renaming renaming;
  NodePtr left = std::move(node.inputs[0]), right = draft.Clone(*left, renaming);
  estimator.EstimateTree(*right);
  Exprs same_keys;
  for (const ColumnId key : kept.keys) {
    same_keys.push_back(MakeCompare(CompareOp::kNotDistinct, draft.Ref(key),
                                    draft.Ref(moved.keys.emplace_back(renaming.at(key)))));
  }
  for (AggregateCall& call : moved.calls) {
    for (ColumnId& argument : call.arguments) argument = renaming.at(argument);
  }
  estimator.AddStep(left, std::move(kept));
  estimator.AddStep(right, std::move(moved));
  node.step = Join{JoinKind::kInner, ConditionOf(std::move(same_keys))};
  node.inputs[0] = std::move(left);
  node.inputs.push_back(std::move(right));
  node.Refresh();
}

}  // namespace threescore::planner
