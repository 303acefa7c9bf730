// SQL that the catalog holds and that is bound as part of a statement: a view's query, a function's
// body or default, a domain's CHECK.
//
// A view is stored as the text of its CREATE statement, with what each name in it meant then: for a
// relation an oid, and the ids and names of the columns. Binding the text against those, rather
// than today's names, follows renames, freezes `*` and ignores the search path. In
// engine/base/serial.h's terms:
//
//   definition := version:uint text:string FormatSettings vector<FrozenRelation> NamedObjects
#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

struct FrozenColumn {
  FieldId id = 0;
  std::string name;

  static auto Fields(auto& self) { return std::tie(self.id, self.name); }
};

struct FrozenRelation {
  std::string schema, name;  // As the text has them.
  Oid oid = 0;
  std::vector<FrozenColumn> columns;
  // Set by RENAME OBJECT: the table that next takes this name replaces `oid` (view_targets.h).
  Oid awaited_schema = 0;
  std::string awaited_name;

  static auto Fields(auto& self) {
    return std::tie(self.schema, self.name, self.oid, self.columns, self.awaited_schema,
                    self.awaited_name);
  }
};

struct StoredText {
  static StoredText Of(const StoredExpression& expression);
  // Throws XX001 for a damaged definition.
  static StoredText Of(std::string_view definition);

  ast::QueryPtr query;  // Null for an expression.
  FormatSettings format;
  std::vector<FrozenRelation> relations;
  NamedObjects objects;
  // Set instead of those for a function's body that is a string, whose names are looked up anew.
  std::optional<CatalogView> catalog;
  // For a function's body.
  std::string function_name;  // By which the body knows it, or "" for today's.
  bool is_return = false;
  bool needs_plan = false;  // It is known not to be a plain expression.
  ast::Expr identity;       // Stands for the body where subqueries are compared by their syntax.
};

// While it lives, the text's names mean what they did, and the statement's own are not recorded.
class OpenText {
 public:
  // `owner` is the view, function or domain.
  OpenText(Binding& binding, Oid owner, const StoredText& text);
  OpenText(const OpenText&) = delete;
  ~OpenText();

  static bool IsOpen(const Binding& binding, Oid owner);

 private:
  Binding& binding_;
  const StoredText* outer_text_;
  const FormatSettings* outer_format_;
  SyntaxNotes* outer_notes_;
};

std::vector<FrozenColumn> Freeze(const Relation& relation);

// That part of a definition, read or replaced without parsing its text.
std::vector<FrozenRelation> FrozenRelationsOf(std::string_view definition);
std::string WithFrozenRelations(std::string_view definition,
                                const std::vector<FrozenRelation>& relations);

// The stored form of the view or function whose query has just been bound.
std::string ViewDefinition(const Binding& binding, std::string_view statement_text);

}  // namespace threescore::binder
