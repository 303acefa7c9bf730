#pragma once

#include "engine/binder/binding.h"
#include "engine/catalog/row_policy.h"

namespace threescore::binder {

// The row policies of a table that bind one role. A `row` has a value for each column of the table.
class PolicyGuard {
 public:
  using Commands = std::vector<RowPolicy::Command>;
  enum class Subject : uint8_t { kNewRow, kConflictingRow, kMergedRow };

  // If they bind it, throws 42501 while row_security is off, and 40001 if they have changed since
  // the snapshot.
  PolicyGuard(Binding& binding, const Relation& table, Oid role);

  bool applies() const { return applies_; }

  // Keeps the rows that every one of the commands may see, below a Barrier.
  void Hide(const Commands& commands, std::span<const ExprPtr> row, PlanPtr& plan) const;
  // A predicate that is true if the row passes for all of them, and else throws 42501. Requires
  // applies().
  ExprPtr Demand(const Commands& commands, Subject subject, std::span<const ExprPtr> row) const;

 private:
  // A row must pass all. The first, which has no name, is that of the permissive policies.
  struct Test {
    std::string_view policy;
    ExprPtr condition;
  };
  std::vector<Test> TestsOf(RowPolicy::Command command, bool of_new_row,
                            std::span<const ExprPtr> row) const;

  Binding& binding_;
  const Relation& table_;
  Oid role_;
  bool applies_;
};

}  // namespace threescore::binder
