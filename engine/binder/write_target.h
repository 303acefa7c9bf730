#pragma once

#include "engine/binder/new_row.h"
#include "engine/binder/policy_guard.h"
#include "engine/binder/updatable_view.h"
#include "engine/binder/writes.h"

namespace threescore::binder {

// The table that a statement changes: its name in a scope, its old rows, and the end of the plan.
class WriteTarget {
 public:
  // Throws unless it is a user's table, or an updatable view of one. The scope knows it, but does
  // not yet have it in sight.
  WriteTarget(Scope& scope, const ast::QualifiedName& name, const std::string& alias,
              std::string_view command);
  // For the actions of foreign keys, which need no privilege and heed no policy.
  WriteTarget(Scope& scope, const Relation& table, std::string_view command);

  const Relation& table() const { return view_ ? view_->table() : *names_.relation; }
  // Set if the name is a view's, whose columns are then the ones in sight.
  const std::optional<UpdatableView>& view() const { return view_; }
  ScopeEntry entry() const { return {&names_}; }

  // Reads the table with its row ids. From now on its name means those rows. The policies
  // hide some, but not from an INSERT.
  PlanPtr ScanOldRows();
  // These require ScanOldRows().
  const RowValues& old_row() const { return old_row_; }
  const Column& row_id() const { return row_id_.value(); }
  // Keeps any one of the rows of `plan` for each old row.
  PlanPtr OncePerOldRow(PlanPtr plan) const;

  // Says that old rows may be replaced by this one, which has old_row()'s values where it keeps
  // them.
  void NoteUpdate(const RowValues& row);
  // What the statement does. Its command tells whether it inserts or deletes, but for a MERGE.
  BoundTarget& effects() { return effects_; }

  // Each notes the privileges for a part of the statement. The columns are named as it was typed;
  // with none, an INSERT is of the first `count`.
  void NeedInsert(const std::vector<ast::TargetColumn>& columns, size_t count);
  void NeedUpdate(const std::vector<ast::Assignment>& assignments);
  // Of fields of the table that no expression names.
  void NeedSelect(const std::vector<FieldId>& fields);
  // A predicate that throws unless the policies let the command change the old row. Null if none
  // apply.
  ExprPtr DemandOldRow(RowPolicy::Command command) const;

  // Which of the new rows the policies of each command judge. Null for none.
  struct Origin {
    ExprPtr inserted, updated;
  };
  // Completes the row. From now on the table's name means it.
  void SetNewRow(const RowValues& values, PlanPtr& plan, const Origin& origin = {});

  // For each row of `plan`, deletes the old row if there is one, and writes the new row if there is
  // one and `inserted` allows.
  ReturnedRows Finish(PlanPtr plan, const std::vector<ast::SelectItem>& returning,
                      std::optional<ColumnId> inserted = std::nullopt);

 private:
  void Need(Privileges privilege, const Field* column);
  PolicyGuard::Commands WithSelect(RowPolicy::Command command) const;
  void FinishAccess();
  void NameRow(std::span<const Column> columns, bool is_old, PlanPtr& plan);
  // Those of the rows that `write` takes from a shared plan.
  struct KeyChanges {
    PlanPtr plan;
    std::vector<ExprPtr> old_key, new_key;
    ExprPtr differs, has_new_row;
  };
  KeyChanges ReadKeys(const std::vector<FieldId>& fields, Write write, size_t shared);
  void WriteLostKeys(const TableIndex& index, const Write& write, size_t shared);
  void WriteNewKeys(const ForeignKey& key, const Write& write, size_t shared);
  void WriteScratch(std::shared_ptr<const TableVersion> table, Oid purpose,
                    const std::vector<ExprPtr>& values, const PlanPtr& plan);
  std::vector<Output> BindReturning(const std::vector<ast::SelectItem>& items, PlanPtr& plan);

  Scope& scope_;
  Binding& binding_;
  ScopeTable& names_;
  std::optional<UpdatableView> view_;
  const ast::QualifiedName* typed_name_ = nullptr;
  std::optional<PolicyGuard> policies_;  // Set if any apply.
  size_t first_reference_ = 0;
  std::set<ColumnId> named_;  // The columns that its name has meant.
  BoundTarget effects_;
  RowValues old_row_;
  Column tuple_id_;  // Of the old row. A new one has none until its file is finished.
  std::optional<Column> row_id_;
  std::vector<ColumnId> new_row_;
};

}  // namespace threescore::binder
