#pragma once

#include <unordered_set>

#include "engine/binder/deferred.h"
#include "engine/binder/scope.h"
#include "engine/parser/ast_query.h"

namespace threescore::binder {

// Plans the grouping of one SELECT. Add the keys, rewrite each expression that is computed after
// the grouping, then finish.
class Grouping {
 public:
  Grouping(Scope& scope, PlanPtr input);

  // Returns its column. If `apart`, it gets its own even if it equals an earlier key, since a
  // grouping set may have one of them alone.
  ExprPtr AddKey(const ExprPtr& expr, const std::string& name, bool apart);
  // `keys` has the column of each item of the select's GROUP BY.
  void SetGroupingSets(const ast::Select& select, std::span<const ExprPtr> keys);
  // The expression in terms of the keys and aggregates. Throws 42803 if it needs anything else.
  ExprPtr Rewrite(const ExprPtr& expr);
  PlanPtr Finish();

 private:
  struct Key {
    ExprPtr expr;
    Column column;
    bool dependent = false;  // Not in GROUP BY, but decided by a primary key that is.
  };

  const Key* FindKey(const Expr& expr) const;
  bool IsInEverySet(ColumnId key) const;
  void RewriteDeferred(Deferred& deferred);
  // If the column's table is grouped by its primary key, groups by the column too.
  bool AddDependentKey(const ExprPtr& column);
  bool IsUngrouped(ColumnId column) const;
  std::string QualifiedName(ColumnId column) const;
  AggregateCall PlanCall(const PendingAggregate& aggregate);
  // The direct arguments in terms of the keys. Throws 42803 if they need anything else.
  std::vector<ExprPtr> RewriteDirectArguments(const PendingAggregate& aggregate);
  void PlanCalls(const PendingAggregate& aggregate, Aggregate& step, Project& choices);
  // A copy, with a column of its own, whose direct arguments see NULL for these keys.
  PendingAggregate WithoutKeys(PendingAggregate aggregate, std::span<const ExprPtr> direct,
                               std::span<const ColumnId> lacking);
  void PlanFlag(const PendingAggregate& call, Aggregate& step);

  Scope& scope_;
  PlanPtr input_;
  Projection projection_;
  std::vector<Key> keys_;
  std::vector<GroupingSet> sets_;
  std::unordered_set<ColumnId> input_columns_, key_columns_, rewritten_;
};

}  // namespace threescore::binder
