// The one way by which INSERT, UPDATE and MERGE make a row to store: each field gets its default or
// an assigned value, and then the row is completed. The table's writer enforces NOT NULL.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

// For each of a table's fields, a value of exactly its type.
using RowValues = std::vector<ExprPtr>;

// What a field gets from DEFAULT, or from an INSERT that leaves it out.
ExprPtr DefaultValue(Binding& binding, const Relation& table, const Field& field);

// Adds the steps that compute the row, with its generated columns, and check it. They keep the
// columns of `plan`. Returns the row's columns. `screen` may add to `plan` before the table's
// checks.
std::vector<Column> CompleteRow(Binding& binding, const Relation& table, const RowValues& values,
                                PlanPtr& plan,
                                const std::function<void(const RowValues&)>& screen = {});

// The old row with the assignments of SET applied.
RowValues BindAssignments(Scope& scope, const Relation& table, RowValues old_row,
                          const std::vector<ast::Assignment>& assignments);

// The fields that an INSERT lists, or else all.
class InsertedFields {
 public:
  // Throws 42703 and 42701.
  InsertedFields(const Relation& table, const std::vector<ast::TargetColumn>& names,
                 ast::Overriding overriding, const BindContext& context);

  // With the type of the part that is assigned to.
  const Field& operator[](size_t index) const { return parts_[index]; }
  // Throws 42601 unless it fits them, and 428C9 for a value where only DEFAULT may stand. As in
  // Synapse, a first row that is short of values makes it pass over an unordered identity column.
  void Check(std::span<const Operand> values);
  // The values are in the order of the list. The other fields get their defaults.
  RowValues MakeRow(Binding& binding, std::span<const Operand> values) const;

 private:
  bool IsPart(size_t index) const { return !names_.empty() && !names_[index].steps.empty(); }

  const Relation& table_;
  const std::vector<ast::TargetColumn>& names_;
  const ast::Overriding overriding_;
  std::vector<size_t> positions_;
  std::vector<Field> parts_;
  std::optional<size_t> passable_;  // The position of that column, until the first row.
};

bool IsDefault(const Operand& value);

}  // namespace threescore::binder
