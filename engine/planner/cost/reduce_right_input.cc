#include "engine/planner/cost/reduce_right_input.h"

#include <algorithm>
#include <utility>

#include "engine/planner/draft/properties.h"

namespace threescore::planner {
namespace {

constexpr double kReducibleRows = 20'000, kWorthwhileReduction = 0.1;

// The highest plain scan that has every value of `column` that `node` has, NULL aside.
const Node* PlainSourceOf(const Node& node, ColumnId column) {
  if (IsPlainScan(node)) return &node;
  for (const NodePtr& input : node.inputs) {
    if (input->columns.Contains(column)) return PlainSourceOf(*input, column);
  }
  return nullptr;
}

}  // namespace

void ReduceRightInput(Node& join, Draft& draft, Estimator& estimator) {
  NodePtr& right = join.inputs[1];
  if (right->rows < kReducibleRows) return;
  for (const ExprPtr& term : Conjuncts(join.As<Join>()->condition)) {
    const std::optional<EqualitySides> sides = SplitEquality(*term, right->columns);
    if (!sides || sides->nulls_equal || sides->outside->kind != ExprKind::kColumn) continue;
    const ColumnId key = sides->outside->column;
    const Node* source = PlainSourceOf(join.input(0), key);
    if (source == nullptr || ReadsWorkTable(*source)) continue;
    const double kept = source->rows / estimator.Distinct(*sides->inside);
    if (kept > kWorthwhileReduction) continue;
    Renaming renaming;
    NodePtr keys = draft.Clone(*source, renaming);
    estimator.EstimateTree(*keys);
    right = MakeJoin(JoinKind::kSemi, {Rename(term, renaming)}, std::move(right), std::move(keys));
    right->rows = std::max(1.0, right->rows * kept);
    return;
  }
}

}  // namespace threescore::planner
