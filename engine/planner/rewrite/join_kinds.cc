#include "engine/planner/rewrite/join_kinds.h"

#include <algorithm>
#include <utility>

#include "engine/planner/draft/properties.h"

namespace threescore::planner {
namespace {

bool AnyRejectsNulls(const Exprs& terms, const Node& input) {
  return std::ranges::any_of(
      terms, [&](const ExprPtr& term) { return RejectsNulls(*term, input.columns); });
}

// A part of a mark's test that is never NULL might as well decide which rows match, and so be a
// key. If nothing is left of the test, NOT IN has become NOT EXISTS.
void TestToCondition(Node& node, Join& join) {
  Exprs condition = Conjuncts(join.condition), test;
  for (ExprPtr& term : Conjuncts(join.test)) {
    (NeverNull(*term, node) ? condition : test).push_back(std::move(term));
  }
  join.condition = ConditionOf(std::move(condition));
  join.test = ConditionOf(std::move(test));
}

// Filter(mark, MarkJoin)  =>  SemiJoin, and Filter(NOT mark, MarkJoin)  =>  AntiJoin.
// The second needs a mark that is never NULL.
Project MarkToSemiOrAnti(Join& join, Exprs& terms) {
  const auto is_mark = [&](const ExprPtr& expr) {
    return expr->kind == ExprKind::kColumn && expr->column == join.mark.id;
  };
  const auto is_not_mark = [&](const ExprPtr& expr) {
    return expr->kind == ExprKind::kNot && is_mark(expr->arguments[0]);
  };
  if (std::erase_if(terms, is_mark) > 0) {
    join.kind = JoinKind::kSemi;
    join.condition = ConditionOf(Conjuncts(MakeAnd({join.condition, join.test})));
    join.test = nullptr;
  } else if (join.test == nullptr && std::erase_if(terms, is_not_mark) > 0) {
    join.kind = JoinKind::kAnti;
  } else {
    return {};
  }
  return {{std::exchange(join.mark, {})}, {MakeBool(join.kind == JoinKind::kSemi)}};
}

// Filter(p, LeftJoin(a, b))  =>  Filter(p, InnerJoin(a, b)), if p would drop the padded rows.
// `b.x > 0` qualifies; `b.x IS NULL` does not. A full join loses one side at a time.
void DropPadding(Node& node, Join& join, const Exprs& terms) {
  if (join.kind == JoinKind::kFull) {
    if (!AnyRejectsNulls(terms, node.input(0))) {
      if (!AnyRejectsNulls(terms, node.input(1))) return;
      std::swap(node.inputs[0], node.inputs[1]);
    }
    join.kind = JoinKind::kLeft;
  }
  if (join.kind != JoinKind::kLeft) return;
  const bool always_matches = join.condition == nullptr && HasExactlyOneRow(node.input(1));
  if (always_matches || AnyRejectsNulls(terms, node.input(1))) join.kind = JoinKind::kInner;
}

// Filter(b.k IS NULL, LeftJoin(a.k = b.k, a, b))  =>  AntiJoin, if no match has a NULL there.
Project LeftToAnti(Node& node, Join& join, Exprs& terms, Draft& draft) {
  const Node& right = node.input(1);
  const auto wants_padding = [&](const ExprPtr& term) {
    if (term->kind != ExprKind::kIsNull || term->arguments[0]->kind != ExprKind::kColumn)
      return false;
    const ColumnId column = term->arguments[0]->column;
    return right.columns.Contains(column) &&
           ((join.condition != nullptr && RejectsNulls(*join.condition, ColumnSet({column}))) ||
            NeverNull(right, column));
  };
  if (join.kind != JoinKind::kLeft || std::erase_if(terms, wants_padding) == 0) return {};
  join.kind = JoinKind::kAnti;
  Project padding;
  for (const ColumnId id : right.columns) {
    padding.columns.push_back(draft.column(id));
    padding.exprs.push_back(MakeConstant(Value(), draft.column(id).type));
  }
  // The projection takes over the ids.
  Renaming renaming;
  node.inputs[1] = draft.Clone(right, renaming);
  if (join.condition != nullptr) join.condition = Rename(join.condition, renaming);
  return padding;
}

}  // namespace

Project SimplifyJoinKind(Node& node, Exprs& terms, Draft& draft) {
  Join& join = *node.As<Join>();
  if (join.kind == JoinKind::kMark) {
    TestToCondition(node, join);
    return MarkToSemiOrAnti(join, terms);
  }
  if (join.kind == JoinKind::kSingle && MatchesAtMostOnce(node)) join.kind = JoinKind::kLeft;
  DropPadding(node, join, terms);
  return LeftToAnti(node, join, terms, draft);
}

void DropPaddingBelow(Node& node, const Exprs& terms) {
  if (node.Is<Project>()) return DropPaddingBelow(node.input(), terms);
  Join* join = node.As<Join>();
  if (join == nullptr || terms.empty()) return;
  DropPadding(node, *join, terms);
  for (size_t i = 0; i < 2; ++i) {
    if (HoldsRowsOf(join->kind, i)) DropPaddingBelow(node.input(i), terms);
  }
}

}  // namespace threescore::planner
