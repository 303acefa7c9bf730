// The small passes that each walk the tree once.
#include <algorithm>

#include "engine/functions/registry.h"
#include "engine/planner/cost/estimator.h"
#include "engine/planner/draft/properties.h"
#include "engine/planner/expressions/simplify.h"
#include "engine/planner/rewrite/rules.h"

namespace threescore::planner {
namespace {

void SimplifyTree(NodePtr& node, const PlannerContext& context, FoldErrors errors) {
  ForEachExpr(node->step, [&](ExprPtr& expr) { expr = Simplify(expr, context, errors); });
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    // The condition of a subquery's join says in which CASE branch the subquery stands.
    const Join* join = node->As<Join>();
    const bool guarded = i == 1 && join != nullptr && join->condition != nullptr &&
                         (join->kind == JoinKind::kSingle || join->kind == JoinKind::kMark);
    SimplifyTree(node->inputs[i], context, guarded ? FoldErrors::kDefer : errors);
  }
}

// Each CTE of a long chain would make the plan deeper, until the stack ran out.
constexpr size_t kMaxInlinedDepth = 200;
// Joins that are inlined in other joins could double the plan at each CTE.
constexpr size_t kMaxRejoinedDepth = 8;
constexpr double kExpansion = 2;

size_t Depth(const Node& node) {
  size_t below = 0;
  for (const NodePtr& input : node.inputs) below = std::max(below, Depth(*input));
  return below + 1;
}

// Whether it only joins tables, into more rows than they have. Holding those costs more than
// joining again.
bool IsExpandingJoin(Node& tree, const Draft& draft) {
  const auto does_more = [](const Node& node) {
    const auto* join = node.As<Join>();
    const bool plain = join != nullptr ? join->kind == JoinKind::kInner && !join->dependent
                                       : node.Is<Scan, Filter, Project>();
    return !plain || CallsVolatile(node.step);
  };
  if (AnyNode(tree, does_more) || Depth(tree) > kMaxRejoinedDepth) return false;
  const double read = Estimator(draft).EstimateTree(tree);
  return tree.rows > kExpansion * read;
}

void Inline(NodePtr& node, Draft& draft, const std::vector<bool>& inlined) {
  const auto* scan = node->As<SharedScan>();
  if (scan == nullptr || !inlined[scan->index]) {
    for (NodePtr& input : node->inputs) Inline(input, draft, inlined);
    return node->Refresh();
  }
  Renaming renaming;
  NodePtr copy = draft.Clone(*draft.shared[scan->index], renaming);
  Project aliases{scan->columns};
  for (const ColumnId source : scan->sources) {
    aliases.exprs.push_back(draft.Ref(renaming.at(source)));
  }
  node = AddProject(std::move(aliases), std::move(copy));
}

bool SeesOrder(const Node& node, bool order_seen_above) {
  if (const auto* aggregate = node.As<Aggregate>()) {
    // Those that cannot be split, such as string_agg, are the ones that depend on the order.
    return std::ranges::any_of(aggregate->calls, [](const AggregateCall& call) {
      return FunctionRegistry::Get().AggregateById(call.function).parts.empty();
    });
  }
  if (const auto* window = node.As<Window>()) return window->keys.empty() && window->order.empty();
  if (node.Is<Limit, Write>() || CallsVolatile(node.step)) return true;
  return order_seen_above && !node.Is<Sort, GroupLimit>();
}

void RemoveSorts(NodePtr& node, bool order_seen) {
  while (node->Is<Sort>() && !order_seen) Splice(node);
  if (const auto* window = node->As<Window>(); window != nullptr && !window->keys.empty())
    AdoptInputOrder(*node);
  const bool seen_below = SeesOrder(*node, order_seen);
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    RemoveSorts(node->inputs[i], seen_below && !(node->Is<Join>() && i == 1));
  }
}

void SpliceBarriers(NodePtr& node) {
  while (node->Is<Barrier>()) Splice(node);
  for (NodePtr& input : node->inputs) SpliceBarriers(input);
}

//   Limit(Sort(Project(key, e, x)))  =>  Project(e, Limit(Sort(Project(key, x))))
void Postpone(NodePtr& node) {
  const bool limited = node->Is<Limit>() && node->input().Is<Sort>();
  Node& sort = limited ? node->input() : *node;
  for (NodePtr& input : sort.inputs) Postpone(input);
  auto* project = sort.Is<Sort>() ? sort.input().As<Project>() : nullptr;
  if (project == nullptr) return;
  const ColumnSet keys = ColumnsRead(sort.step);
  Project before, after;
  for (size_t i = 0; i < project->columns.size(); ++i) {
    const bool waits =
        (limited || IsVolatile(*project->exprs[i])) && !keys.Contains(project->columns[i].id);
    Project& side = waits ? after : before;
    side.columns.push_back(project->columns[i]);
    side.exprs.push_back(project->exprs[i]);
  }
  *project = std::move(before);
  sort.input().Refresh();
  sort.Refresh();
  node->Refresh();
  node = AddProject(std::move(after), std::move(node));
}

}  // namespace

void RemoveBarriers(Draft& draft) {
  if (draft.hides_rows) draft.ForEachTree(SpliceBarriers);
}

void PostponeProjections(Draft& draft) { draft.ForEachTree(Postpone); }

void SimplifyExpressions(Draft& draft) {
  draft.ForEachTree([&](NodePtr& tree) { SimplifyTree(tree, draft.context, FoldErrors::kRaise); });
}

void InlineSharedPlans(Draft& draft) {
  if (draft.shared.empty()) return;
  std::vector<bool> inlined(draft.shared.size());
  for (const size_t index : draft.SharedOrder()) {
    NodePtr& tree = draft.shared[index];
    Inline(tree, draft, inlined);
    // Scanning again is cheaper than buffering, and lets each reader's filters reach the scan.
    inlined[index] =
        IsPlainScan(*tree) ? Depth(*tree) <= kMaxInlinedDepth : IsExpandingJoin(*tree, draft);
  }
  Inline(draft.root, draft, inlined);
}

void RemoveUnseenSorts(Draft& draft) {
  draft.ForEachTree([](NodePtr& tree) { RemoveSorts(tree, true); });
}

}  // namespace threescore::planner
