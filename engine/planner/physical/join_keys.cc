//   Join(a.x + 1 = b.y AND p, a, b)  =>  Join(key k = b.y, condition p, Project(k = a.x + 1, a), b)
#include <algorithm>
#include <utility>

#include "engine/planner/draft/properties.h"
#include "engine/planner/physical/inequalities.h"
#include "engine/planner/physical/one_sided_joins.h"
#include "engine/planner/physical/passes.h"
#include "engine/planner/physical/split_distincts.h"
#include "engine/planner/rewrite/split_alternatives.h"

namespace threescore::planner {
namespace {

// A key is computed for every row of its side. One that can fail is NULL, and so matches nothing,
// where an earlier term on that side would have spared it.
ExprPtr Guarded(const ExprPtr& key, const Exprs& earlier, const ColumnSet& side) {
  if (!CanFail(*key)) return key;
  Exprs guards;
  for (const ExprPtr& term : earlier) {
    if (MentionsOnly(*term, side) && !IsVolatile(*term)) guards.push_back(term);
  }
  return guards.empty() ? key : NullUnless(MakeAnd(std::move(guards)), key);
}

void ChooseKeys(Node& node, Join& join, Draft& draft, Estimator& estimator) {
  Project computed[2];
  const auto add_key = [&](const Expr& term, const Exprs& earlier) {
    const std::optional<EqualitySides> sides = SplitEquality(term, node.input(1).columns);
    if (!sides) return false;
    const ExprPtr left = Guarded(sides->outside, earlier, node.input(0).columns);
    const ExprPtr right = Guarded(sides->inside, earlier, node.input(1).columns);
    join.keys.push_back(
        {draft.Compute(left, computed[0]), draft.Compute(right, computed[1]), sides->nulls_equal});
    return true;
  };
  Exprs rest;
  for (ExprPtr& term : Conjuncts(join.condition)) {
    const bool relates = Mentions(*term, node.input(0).columns);
    if (!relates || !add_key(*term, rest)) rest.push_back(std::move(term));
  }
  join.condition = ConditionOf(std::move(rest));
  if (join.test != nullptr && join.keys.empty() && join.condition == nullptr &&
      join.test->op == CompareOp::kEqual && add_key(*join.test, {})) {
    join.null_aware = true;
    join.test = nullptr;
  }
  for (size_t side = 0; side < 2; ++side) {
    if (computed[side].columns.empty()) continue;
    estimator.AddStep(node.inputs[side], std::move(computed[side]));
  }
}

// In a recursion, the side that stays the same is the one to build, since it is built only once.
void ProbeWithWorkTable(Node& node, Join& join) {
  using enum JoinKind;
  constexpr std::pair<JoinKind, JoinKind> kMirrors[] = {
      {kInner, kInner}, {kRight, kLeft}, {kRightSemi, kSemi}, {kRightAnti, kAnti}};
  const auto* mirror =
      std::ranges::find(kMirrors, join.kind, &std::pair<JoinKind, JoinKind>::first);
  if (mirror == std::end(kMirrors) || ReadsWorkTable(node.input(0)) ||
      !ReadsWorkTable(node.input(1))) {
    return;
  }
  join.kind = mirror->second;
  std::swap(node.inputs[0], node.inputs[1]);
}

// An EXISTS that is not correlated needs one row.
void StopAtFirstRow(Node& node, const Join& join, Estimator& estimator) {
  NodePtr& right = node.inputs[1];
  if (!OnlyAsksForMatch(join) || right->columns.ContainsAny(ColumnsRead(node.step)) ||
      IsUniqueOn(*right, {}))
    return;
  estimator.AddStep(right, Limit{MakeBigint(1)});
}

// A join that only asks whether a key is there need not hold its repeats.
void DropRepeatedKeys(Node& node, const Join& join, Estimator& estimator) {
  constexpr double kLeastRows = 50'000, kLeastRepeats = 8;
  NodePtr& right = node.inputs[1];
  if (!OnlyAsksForMatch(join) || join.keys.empty() || join.condition || right->rows < kLeastRows)
    return;
  ColumnSet keys;
  for (const JoinKey& key : join.keys) keys.Add(key.right);
  if (estimator.Groups(keys.ids(), right->rows) * kLeastRepeats > right->rows) return;
  estimator.AddStep(right, Aggregate{.keys = keys.ids(), .partial = true});
}

void ChooseInTree(Node& node, bool in_recursion, Draft& draft, Estimator& estimator) {
  SplitDistinctCalls(node, draft, estimator);
  for (NodePtr& input : node.inputs) {
    ChooseInTree(*input, in_recursion || node.Is<Recurse>(), draft, estimator);
  }
  UseRunningAggregates(node, draft, estimator);
  KeepNearestRows(node, draft, estimator);
  auto* join = node.As<Join>();
  if (join == nullptr) return;
  if (in_recursion) ProbeWithWorkTable(node, *join);
  KeyAlternatives(node, draft, estimator);
  ChooseKeys(node, *join, draft, estimator);
  UseInequalities(node, draft, estimator);
  StopAtFirstRow(node, *join, estimator);
  DropRepeatedKeys(node, *join, estimator);
}

}  // namespace

void ChooseJoinKeys(Draft& draft, Estimator& estimator) {
  draft.ForEachTree([&](NodePtr& tree) { ChooseInTree(*tree, false, draft, estimator); });
}

}  // namespace threescore::planner
