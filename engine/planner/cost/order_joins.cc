#include "engine/planner/cost/order_joins.h"

#include <bit>
#include <utility>

#include "engine/planner/cost/join_search.h"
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

// Turns the tree that the search chose back into nodes.
class Assembler {
 public:
  Assembler(JoinGraph& graph, EarlyGrouping* early, Draft& draft, Estimator& estimator)
      : graph_(graph), early_(early), draft_(draft), estimator_(estimator) {}

  NodePtr Assemble(const JoinTree& tree) {
    if (tree.is_leaf()) return std::move(graph_.leaves[std::countr_zero(tree.leaves)].node);
    if (tree.is_grouping()) return early_->Apply(tree.leaves, Assemble(*tree.probe));
    NodePtr probe = Assemble(*tree.probe);
    NodePtr build = Assemble(*tree.build);
    Exprs condition, after = TakeTerms(tree.leaves);
    if (tree.kind == JoinKind::kInner) {
      condition = KeyEqualities(tree.probe->leaves, tree.build->leaves);
      condition.insert(condition.end(), after.begin(), after.end());
      after.clear();
    } else {
      const JoinTree& attached = TracksRightRows(tree.kind) ? *tree.probe : *tree.build;
      condition = graph_.leaves[std::countr_zero(attached.leaves)].condition;
    }
    NodePtr join = MakeJoin(tree.kind, std::move(condition), std::move(probe), std::move(build));
    join->rows = tree.rows;
    estimator_.NoteJoin(*join);
    return AddFilter(std::move(after), std::move(join));
  }

 private:
  Exprs KeyEqualities(LeafSet probe, LeafSet build) const {
    Exprs equalities;
    for (const KeyClass& key : graph_.classes) {
      if (!(key.leaves & probe) || !(key.leaves & build)) continue;
      equalities.push_back(MakeCompare(CompareOp::kEqual, draft_.Ref(key.FirstIn(probe).column),
                                       draft_.Ref(key.FirstIn(build).column)));
    }
    return equalities;
  }

  // Those that no lower join has taken.
  Exprs TakeTerms(LeafSet leaves) {
    taken_.resize(graph_.terms.size());
    Exprs terms;
    for (size_t i = 0; i < graph_.terms.size(); ++i) {
      if (taken_[i] || !Covers(leaves, graph_.terms[i].leaves)) continue;
      taken_[i] = true;
      terms.push_back(graph_.terms[i].expr);
    }
    return terms;
  }

  JoinGraph& graph_;
  EarlyGrouping* early_;
  Draft& draft_;
  Estimator& estimator_;
  std::vector<bool> taken_;
};

class Orderer {
 public:
  Orderer(Draft& draft, Estimator& estimator) : draft_(draft), estimator_(estimator) {}

  // `above` is the aggregate that reads `node`, if one does.
  void Order(NodePtr& node, const ColumnSet& wanted, Aggregate* above = nullptr) {
    draft_.context.cancellation.Check();
    const ColumnSet needed = wanted & node->columns;
    if (JoinGraph::StartsAt(*node)) return OrderRegion(node, needed, above);
    if (!node->inputs.empty()) {
      const ColumnSet below = needed | ColumnsRead(node->step);
      for (NodePtr& input : node->inputs) Order(input, below, node->As<Aggregate>());
    }
    const Join* join = node->As<Join>();
    if (join != nullptr && join->kind == JoinKind::kFull &&
        node->input(0).rows < node->input(1).rows) {
      std::swap(node->inputs[0], node->inputs[1]);
    }
    if (join != nullptr && (join->kind == JoinKind::kMark || join->kind == JoinKind::kSingle)) {
      ReduceRightInput(*node);
    }
    node->Refresh();
    estimator_.Estimate(*node);
  }

 private:
  // These joins always build their right input. If the left has few of its keys, a semi join with a
  // second scan of the table that they come from keeps the rest out.
  //
  //   MarkJoin(a.k = b.k, a, b)  =>  MarkJoin(a.k = b.k, a, SemiJoin(b.k = a2.k, b, a2))
  void ReduceRightInput(Node& join) {
    NodePtr& right = join.inputs[1];
    if (right->rows < kReducibleRows) return;
    for (const ExprPtr& term : Conjuncts(join.As<Join>()->condition)) {
      const std::optional<EqualitySides> sides = SplitEquality(*term, right->columns);
      if (!sides || sides->nulls_equal || sides->outside->kind != ExprKind::kColumn) continue;
      const ColumnId key = sides->outside->column;
      const Node* source = PlainSourceOf(join.input(0), key);
      if (source == nullptr) continue;
      const double kept = source->rows / estimator_.Distinct(*sides->inside);
      if (kept > kWorthwhileReduction) continue;
      Renaming renaming;
      NodePtr keys = draft_.Clone(*source, renaming);
      Order(keys, ColumnSet({renaming.at(key)}));
      right =
          MakeJoin(JoinKind::kSemi, {Rename(term, renaming)}, std::move(right), std::move(keys));
      right->rows = std::max(1.0, right->rows * kept);
      return;
    }
  }

  void OrderRegion(NodePtr& node, const ColumnSet& wanted, Aggregate* above) {
    JoinGraph graph(std::move(node));
    const ColumnSet needed = wanted | graph.ColumnsRead();
    for (Leaf& leaf : graph.leaves) Order(leaf.node, needed);
    graph.Measure(estimator_, needed);
    std::optional<EarlyGrouping> grouping =
        above != nullptr ? EarlyGrouping::For(*above, graph, draft_, estimator_) : std::nullopt;
    EarlyGrouping* early = grouping ? &*grouping : nullptr;
    JoinSearch search(graph, early, draft_.context);
    node = Assembler(graph, early, draft_, estimator_).Assemble(search.Run());
    for (Project& project : graph.projects) {
      if (project.columns.empty()) continue;
      node = MakeNode(std::move(project), std::move(node));
      estimator_.Estimate(*node);
    }
  }

  Draft& draft_;
  Estimator& estimator_;
};

}  // namespace

void OrderJoins(Draft& draft, Estimator& estimator) {
  const std::vector<ColumnSet> outputs = draft.TreeOutputs();
  Orderer orderer(draft, estimator);
  for (const size_t index : draft.SharedOrder()) orderer.Order(draft.shared[index], outputs[index]);
  orderer.Order(draft.root, outputs.back());
}

}  // namespace threescore::planner
