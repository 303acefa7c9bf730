// What the binder found each piece of syntax to mean. It takes these notes only for the deparser,
// which prints the syntax with them, and so never has to repeat a rule about names or types.
#pragma once

#include <unordered_map>

#include "engine/binder/scope.h"

namespace threescore::binder {

struct ExpressionNote {
  ExprPtr value;  // Null if the node is bound only as a part of the one around it.
  bool is_volatile = false;
  std::optional<Type> wanted;      // What the operator, call or construct around it takes.
  std::vector<ExprPtr> constants;  // Of an untyped literal: one for each time that it was read.
  std::optional<size_t> output;    // Of a sort or grouping key that the select list has too.
  const UserObject* function = nullptr;  // Of a call, unless it is built in.
  bool is_cast = false;                  // A call that names a type.
  const ast::Expr* after_top = nullptr;  // Of the call that T-SQL's TOP (n) is read as: the column.
};

struct ReferenceNote {
  std::vector<ScopeColumn> columns;  // One; or those of a `*`.
  bool is_whole_row = false;
  const ast::FromItem* table = nullptr;  // Of a whole row.
};

struct SourceNote {
  std::string name;                  // Both without the alias.
  std::vector<ScopeColumn> columns;  // A join's start with those that it merges.
  const Relation* relation = nullptr;
  std::vector<std::pair<size_t, size_t>> merged;  // Their places in the join's two inputs.
};

struct SyntaxNotes {
  std::unordered_map<const ast::Expr*, ExpressionNote> expressions;
  std::unordered_map<const ast::ColumnRef*, ReferenceNote> references;
  std::unordered_map<const ast::FromItem*, SourceNote> sources;
  // The fields that the functions' row types have gained, each with the place that it comes before.
  std::unordered_map<const ast::FunctionTable*, std::multimap<size_t, std::string>> later_fields;
};

// Null unless notes are being taken.
inline ExpressionNote* NoteOn(Binding& binding, const ast::Expr* syntax) {
  if (binding.notes == nullptr || syntax == nullptr) return nullptr;
  return &binding.notes->expressions[syntax];
}

}  // namespace threescore::binder
