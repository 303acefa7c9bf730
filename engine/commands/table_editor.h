// Builds up a table's definition, for CREATE TABLE and ALTER TABLE alike. It changes only the
// Relation that it is given, and adds nothing to the transaction.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Throws unless the column can join those of `relation`.
void CheckNewColumn(const Relation& relation, const Field& column);
void CheckColumnName(const Relation& relation, const std::string& name);
void CheckColumnType(const Field& column);

// Throws 42703.
Field& GetColumn(Relation& relation, const std::string& name);

// Brings a table's shape and dependencies in step with its other members.
void Reshape(Relation& table);

// Requires an identity's.
ColumnRule::Kind RuleKindOf(ast::ColumnDefinition::Generated generated);

// table_column_label, cut to fit, with a number at the end if that is taken.
std::string ChooseName(std::string_view table, std::string_view column, std::string_view label,
                       const std::function<bool(const std::string&)>& is_taken);
// Whether `table`, as it is being edited, or another in its schema has such a constraint.
bool IsConstraintName(const std::string& name, const Relation& table, const CatalogView& catalog);
// Throws 42710.
void RequireFreeConstraintName(const Relation& table, const std::string& name);

// For LIKE, which gives the columns of `source` the ids from `first` on.
FieldId Renumbered(FieldId field, const Relation& source, FieldId first);
StoredExpression Renumbered(StoredExpression expression, const Relation& source, FieldId first);

class TableEditor {
 public:
  TableEditor(Relation& table, const CommandContext& context) : table_(table), context_(context) {}

  // The column, with its sequence if it is serial or an identity.
  void AddColumn(const ast::ColumnDefinition& definition);
  // Its default or generation expression. Apart, since that may read columns that come later.
  void AddRule(const ast::ColumnDefinition& definition);
  // `like` says what to copy besides the columns. Gives the id of the first new column.
  FieldId AddColumnsOf(const Relation& source, const ast::TableLike& like);

  // Makes it an identity column, with a new sequence.
  void AddIdentity(const Field& column, const ast::ColumnDefinition& definition);
  // Drops it for null.
  void SetDefault(const Field& column, const ast::ExprPtr& value);
  // Those of a column that has been added, with any that its type implies.
  std::vector<ast::Check> ChecksOf(const ast::ColumnDefinition& definition) const;
  // Gives its name.
  std::string AddCheck(const ast::Check& check);
  void AddCheck(CheckConstraint check);

  // Gives the new sequences, which must be created before the table names them.
  std::vector<Relation> Finish();

 private:
  const Field& AddField(std::string name, Type type, bool not_null);
  // Gives the sequence, which lacks its definition. With no name, one is chosen.
  Relation& AddSequence(const Field& column, ColumnRule::Kind kind, std::string name = "");

  Relation& table_;
  const CommandContext& context_;
  std::vector<Relation> sequences_;
};

}  // namespace threescore::commands
