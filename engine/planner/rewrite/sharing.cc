#include "engine/planner/rewrite/sharing.h"

#include <algorithm>
#include <utility>

#include "engine/functions/registry.h"
#include "engine/planner/draft/properties.h"

namespace threescore::planner {
namespace {

SqlError NotRepeatable(std::string_view what) {
  return NotSupported(fmt::format("this subquery over {} in a recursive query", what));
}

bool ShowsArrivalOrder(const AggregateCall& call) {
  return call.order.empty() && !call.distinct &&
         (call.column.type.representation() == Representation::kFloat ||
          FunctionRegistry::Get().AggregateById(call.function).parts.empty());
}

// Extends `order` until only equal rows of `input` tie.
void BreakTies(std::vector<SortKey>& order, const Node& input, const Draft& draft) {
  for (const ColumnId id : input.columns) {
    if (!IsComparable(draft.column(id).type))
      throw NotRepeatable("a limit or window on values with no order");
    if (std::ranges::count(order, id, &SortKey::column) == 0) order.push_back({id});
  }
}

// What differs from round to round cannot be shared. So each copy must make the same choices.
void MakeRepeatable(Node& node, const Draft& draft) {
  if (CallsVolatile(node.step)) throw NotRepeatable("a volatile call");
  AdoptInputOrder(node);
  const auto* aggregate = node.As<Aggregate>();
  if (aggregate != nullptr && std::ranges::any_of(aggregate->calls, ShowsArrivalOrder)) {
    throw NotRepeatable("an aggregate that depends on the order of its rows");
  }
  if (auto* window = node.As<Window>()) BreakTies(window->order, node.input(), draft);
  if (auto* limit = node.As<GroupLimit>()) BreakTies(limit->order, node.input(), draft);
  if (node.Is<Limit>()) {
    const Node* below = SortBelow(node.input());
    Sort sort = below != nullptr ? *below->As<Sort>() : Sort();
    BreakTies(sort.keys, node.input(), draft);
    if (!sort.keys.empty()) node.inputs[0] = MakeNode(std::move(sort), std::move(node.inputs[0]));
  }
  for (NodePtr& input : node.inputs) MakeRepeatable(*input, draft);
}

}  // namespace

NodePtr Share(const Node& tree, Draft& draft) {
  Renaming renaming;
  draft.shared.push_back(draft.Clone(tree, renaming));
  SharedScan scan{draft.shared.size() - 1};
  for (const ColumnId id : tree.columns) {
    scan.columns.push_back(draft.column(id));
    scan.sources.push_back(renaming.at(id));
  }
  return MakeNode(std::move(scan));
}

void MakeRereadable(NodePtr& tree, Draft& draft) {
  if (IsPlainScan(*tree)) return;
  if (ReadsWorkTable(*tree)) return MakeRepeatable(*tree, draft);
  tree = Share(*tree, draft);
}

}  // namespace threescore::planner
