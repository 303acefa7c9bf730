// Above a correlated term, what may fail is tied to the outer row, and so waits for the domain:
//
//   Filter(s.k = t.k AND 1 / z > 0, s)  =>  Filter(s.k = t.k AND Tied(t.k, 1 / z > 0), s)
//
// Elsewhere that would pair every row with every outer value, so it waits for a gate instead: one
// row if any outer row runs the subquery, and otherwise none.
//
//   Project(1 / z, s)  =>  Project(CASE WHEN asked THEN 1 / z END, Join(s, Limit 1(t)))
#include "engine/planner/rewrite/shield.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/planner/draft/properties.h"
#include "engine/planner/rewrite/sharing.h"

namespace threescore::planner {
namespace {

// Always true, but only where the outer row is at hand.
ExprPtr HasOuterRow(const ColumnSet& outer, const Draft& draft) {
  const ExprPtr column = draft.Ref(*outer.begin());
  return MakeCompare(CompareOp::kNotDistinct, column, column);
}

// Whether it can be the key of `node` or of a join below it.
bool IsJoinKey(const Expr& term, const Node& node) {
  return IsEquality(term) && AnyNode(node, [&](const Node& below) {
           return below.Is<Join>() && Mentions(term, below.input(0).columns) &&
                  SplitEquality(term, below.input(1).columns);
         });
}

// The lowest part of `tree` that offers `columns` and has a row whenever `tree` has. Unless
// `loosely`, it also has none otherwise.
NodePtr& GateSource(NodePtr& tree, const ColumnSet& columns, bool loosely) {
  static constexpr std::array kKeepLeftRows = {JoinKind::kLeft, JoinKind::kMark, JoinKind::kSingle};
  const auto* join = tree->As<Join>();
  if (IsPlainScan(*tree) || !tree->Is<Join, Project, Filter>()) return tree;
  // The right input of a dependent join cannot be read on its own.
  const size_t readable = join != nullptr && join->dependent ? 1 : tree->inputs.size();
  for (size_t i = 0; i < readable; ++i) {
    const bool holds = join == nullptr || HoldsRowsOf(join->kind, i);
    const bool keeps =
        join != nullptr ? std::ranges::count(kKeepLeftRows, join->kind) > 0 : tree->Is<Project>();
    if (holds && (keeps || loosely) && tree->input(i).columns.ContainsAll(columns)) {
      return GateSource(tree->inputs[i], columns, loosely);
    }
  }
  return tree;
}

class Shielder {
 public:
  Shielder(Node& join, const Exprs& guard, ColumnSet tested, Draft& draft)
      : join_(join),
        guard_(MakeAnd(guard)),
        tested_(std::move(tested)),
        outer_(OuterColumns(join)),
        draft_(draft) {}

  void Shield(Node& node) {
    draft_.context.cancellation.Check();
    // A dependent subquery gets its own turn. Until then it counts as part of its join.
    auto* join = node.As<Join>();
    const bool nests = join != nullptr && join->dependent;
    for (size_t i = 0; i < (nests ? 1 : node.inputs.size()); ++i) Shield(node.input(i));
    if (StepMayFail(node) || (nests && AnyNode(node.input(1), StepMayFail))) ShieldStep(node);
    node.Refresh();
  }

 private:
  void ShieldStep(Node& node) {
    const bool correlated = Mentions(node, outer_);
    const ExprPtr asked = correlated ? HasOuterRow(outer_, draft_) : AddGate(node.inputs[0]);
    auto* join = node.As<Join>();
    if (join != nullptr || node.Is<Filter>()) {
      ForEachExpr(node.step, [&](ExprPtr& predicate) { ShieldTerms(predicate, asked, node); });
    } else {
      ForEachExpr(node.step, [&](ExprPtr& expr) {
        if (MayFail(*expr) && !Mentions(*expr, outer_)) expr = NullUnless(asked, expr);
      });
    }
    if (join != nullptr && (join->dependent || join->kind == JoinKind::kSingle)) {
      join->condition = MakeAnd({asked, join->condition});
    }
  }

  void ShieldTerms(ExprPtr& predicate, const ExprPtr& asked, Node& node) {
    Exprs terms = Conjuncts(predicate);
    PutFailingLast(terms);
    const ColumnSet own = node.input(0).columns | node.inputs.back()->columns;
    const auto is_outer_key = [&](const ExprPtr& term) {
      return Mentions(*term, outer_) && SplitEquality(*term, own);
    };
    const bool has_safe_key = std::ranges::any_of(
        terms, [&](const ExprPtr& term) { return is_outer_key(term) && !MayFail(*term); });
    for (ExprPtr& term : terms) {
      // An inequality between the outer row and this one waits for both, and may be a join's bound.
      const bool relates = term->kind == ExprKind::kCompare && !IsEquality(*term) &&
                           Mentions(*term, outer_) && Mentions(*term, own);
      if (!MayFail(*term) || relates) continue;
      // A key stays one, or its join would try every pair.
      if (is_outer_key(term) ? has_safe_key : !IsJoinKey(*term, node)) {
        term = NullUnless(asked, term);
      } else {
        term = ChangeSides(term, [&](const ExprPtr& side) { return GateKey(side, node); });
      }
    }
    predicate = MakeAnd(std::move(terms));
  }

  // Each side gets a gate of its own, since the sides of a key have no column in common.
  ExprPtr GateKey(const ExprPtr& side, Node& node) {
    if (!MayFail(*side) || Mentions(*side, outer_)) return side;
    const size_t input =
        MentionsOnly(*side, node.inputs.back()->columns) ? node.inputs.size() - 1 : 0;
    return NullUnless(AddGate(node.inputs[input]), side);
  }

  // Joins `input` with the gate, and returns the gate's column.
  ExprPtr AddGate(NodePtr& input) {
    if (gate_ == nullptr) gate_ = MakeGate();
    Renaming renaming;
    input = MakeJoin(JoinKind::kInner, {}, std::move(input), draft_.Clone(*gate_, renaming));
    return draft_.Ref(renaming.at(gate_->columns.ids().back()));
  }

  NodePtr MakeGate() {
    const bool loosely = !tested_.empty() && !MayFail(*guard_);
    NodePtr& source = GateSource(join_.inputs[0], tested_ | ColumnSet(*guard_), loosely);
    MakeRereadable(source, draft_);
    Renaming renaming;
    NodePtr rows = draft_.Clone(*source, renaming);
    rows = AddFilter(Conjuncts(Rename(guard_, renaming)), std::move(rows));
    rows = MakeNode(Limit{MakeBigint(1)}, std::move(rows));
    const Column asked = draft_.NewColumn(TypeId::kBool, "asked");
    rows = AddProject({{asked}, {MakeBool(true)}}, std::move(rows));
    if (ReadsWorkTable(*rows)) return rows;
    NodePtr gate = Share(*rows, draft_);
    auto& scan = *gate->As<SharedScan>();
    // The newest column is the last.
    scan.columns = {asked};
    scan.sources = {scan.sources.back()};
    gate->Refresh();
    return gate;
  }

  Node& join_;
  const ExprPtr guard_;
  const ColumnSet tested_, outer_;
  Draft& draft_;
  NodePtr gate_;  // Made when it is first needed.
};

}  // namespace

ExprPtr TieToOuterRow(const ExprPtr& expr, const ColumnSet& outer, const Draft& draft) {
  if (!MayFail(*expr) || Mentions(*expr, outer)) return expr;
  return NullUnless(HasOuterRow(outer, draft), expr);
}

ExprPtr ChangeSides(const ExprPtr& term, const std::function<ExprPtr(const ExprPtr&)>& change) {
  if (!IsEquality(*term)) return change(term);
  return WithArguments(*term, {change(term->arguments[0]), change(term->arguments[1])});
}

void ShieldSubquery(Node& join, const Exprs& guard, const ColumnSet& tested, Draft& draft) {
  Shielder(join, guard, tested, draft).Shield(join.input(1));
}

}  // namespace threescore::planner
