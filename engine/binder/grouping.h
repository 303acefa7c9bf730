#pragma once

#include <unordered_set>

#include "engine/binder/deferred.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

// Plans the grouping of one SELECT. Add the keys, rewrite each expression that is computed after
// the grouping, then finish.
class Grouping {
 public:
  Grouping(Scope& scope, PlanPtr input);

  void AddKey(const ExprPtr& expr, const std::string& name);
  // The expression in terms of the keys and aggregates. Throws 42803 if it needs anything else.
  ExprPtr Rewrite(const ExprPtr& expr);
  PlanPtr Finish();

 private:
  struct Key {
    ExprPtr expr;
    Column column;
  };

  void RewriteDeferred(Deferred& deferred);
  bool IsUngrouped(ColumnId column) const;
  std::string QualifiedName(ColumnId column) const;
  AggregateCall PlanCall(const PendingAggregate& aggregate);

  Scope& scope_;
  PlanPtr input_;
  Projection projection_;
  std::vector<Key> keys_;
  std::unordered_set<ColumnId> input_columns_, key_columns_, rewritten_;
};

}  // namespace threescore::binder
