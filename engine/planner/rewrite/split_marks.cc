// A test such as (a, b) = (x, y) is true only for equal rows, which a hash table finds. It is NULL
// only if one of the two rows has a NULL, so only those rows need to be compared in pairs.
//
//   MarkJoin(test, l, r)  =>  Project(mark = equal OR (unknown AND NULL),
//                               MarkJoin unknown(HasNull(l) = for_nulls AND test IS NULL,
//                                 MarkJoin equal(test, l, r), candidates))
//
// The candidates are the rows of r with a NULL, for the left rows without one, and all of r for the
// others. `for_nulls` tells them apart and is a key, so a left row meets only its own.
#include <utility>

#include "engine/planner/draft/properties.h"
#include "engine/planner/expressions/simplify.h"
#include "engine/planner/rewrite/rules.h"
#include "engine/planner/rewrite/sharing.h"

namespace threescore::planner {
namespace {

// Adds to `renaming` where the columns of `right` are in the result.
NodePtr Candidates(const Node& right, const ExprPtr& has_null, const Column& for_nulls,
                   Renaming& renaming, Draft& draft) {
  Append append{{for_nulls}};
  for (const ColumnId id : right.columns) {
    append.columns.push_back(draft.NewColumn(draft.column(id).type, draft.column(id).name));
    renaming[id] = append.columns.back().id;
  }
  const auto arm = [&](bool all) {
    Renaming copied;
    NodePtr rows = draft.Clone(right, copied);
    if (!all) rows = AddFilter({Rename(has_null, copied)}, std::move(rows));
    const Column tag = draft.NewColumn(for_nulls.type, for_nulls.name);
    std::vector<ColumnId>& sources = append.sources.emplace_back(1, tag.id);
    for (const ColumnId id : right.columns) sources.push_back(copied.at(id));
    return AddProject({{tag}, {MakeBool(all)}}, std::move(rows));
  };
  NodePtr with_nulls = arm(false), all = arm(true);
  return MakeNode(std::move(append), std::move(with_nulls), std::move(all));
}

bool Split(NodePtr& node, Draft& draft) {
  auto* join = node->As<Join>();
  if (join == nullptr || join->test == nullptr || CallsVolatile(node->step)) return false;
  const Exprs equalities = Conjuncts(join->test);
  // One equality alone becomes a null-aware key.
  if (equalities.size() < (join->condition == nullptr ? 2 : 1)) return false;
  Exprs left_nulls, right_nulls;
  for (const ExprPtr& term : equalities) {
    const std::optional<EqualitySides> sides = SplitEquality(*term, node->input(1).columns);
    if (!sides) return false;
    left_nulls.push_back(MakeIsNull(sides->outside));
    right_nulls.push_back(MakeIsNull(sides->inside));
  }
  MakeRereadable(node->inputs[1], draft);
  const Column for_nulls = draft.NewColumn(TypeId::kBool, "for_nulls");
  Renaming renaming;
  NodePtr candidates =
      Candidates(node->input(1), MakeOr(std::move(right_nulls)), for_nulls, renaming, draft);
  const ExprPtr left_has_null =
      Simplify(MakeOr(std::move(left_nulls)), draft.context, FoldErrors::kDefer);
  const ExprPtr unknown =
      MakeAnd({join->condition, MakeCompare(CompareOp::kEqual, left_has_null, for_nulls.Ref()),
               MakeIsNull(join->test)});
  Join second{.kind = JoinKind::kMark,
              .condition = Rename(unknown, renaming),
              .mark = draft.NewColumn(TypeId::kBool, "unknown")};

  const Column mark = std::exchange(join->mark, draft.NewColumn(TypeId::kBool, "equal"));
  join->condition = MakeAnd({join->condition, std::exchange(join->test, nullptr)});
  const ExprPtr value = MakeOr(
      {join->mark.Ref(), MakeAnd({second.mark.Ref(), MakeConstant(Value(), TypeId::kBool)})});
  node->Refresh();
  node = AddProject({{mark}, {value}},
                    MakeNode(std::move(second), std::move(node), std::move(candidates)));
  return true;
}

bool SplitInTree(NodePtr& node, Draft& draft) {
  bool found = false;
  for (NodePtr& input : node->inputs) found = SplitInTree(input, draft) || found;
  if (found) node->Refresh();
  return Split(node, draft) || found;
}

}  // namespace

bool SplitNullableMarks(Draft& draft) {
  bool found = false;
  draft.ForEachTree([&](NodePtr& tree) { found = SplitInTree(tree, draft) || found; });
  return found;
}

}  // namespace threescore::planner
