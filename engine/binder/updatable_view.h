// A view that INSERT, UPDATE and DELETE can see through: one that only filters a table, or another
// such view, and computes columns from its rows.
#pragma once

#include "engine/binder/access.h"

namespace threescore::binder {

class UpdatableView {
 public:
  // `name` is the one that found it. Throws 55000 for any other view.
  UpdatableView(Binding& binding, const Relation& view, const ast::QualifiedName& name,
                std::string_view command);

  const Relation& table() const { return *table_; }
  // Whose row policies on the table apply.
  Oid table_reader() const { return below_.back().reader; }
  // Notes what a privilege on a column of the view takes of the relations below it. `column` may be
  // null, as for DELETE.
  void NeedBelow(Privileges privilege, const Field* column) const;

  // The table's column for one of the view's. Throws 42703, or 0A000 if that is computed.
  ast::TargetColumn InTable(ast::TargetColumn column) const;
  // The same for the first `count` columns. Throws 42601 if there are fewer.
  std::vector<ast::TargetColumn> FirstInTable(size_t count) const;

  // Adds the view's columns for `row`, which is a row of the table, and returns them. With
  // `filters`, it also drops the rows that the view does not show. Without, it checks them as far
  // as WITH CHECK OPTION asks.
  std::vector<ScopeColumn> See(std::span<const Column> row, bool filters, PlanPtr& plan) const;

 private:
  // The views that it reads through, and last the table.
  struct Layer {
    const Relation* relation = nullptr;
    Oid reader = 0;
    std::vector<std::optional<FieldId>> fields;  // Of the table, by column of this relation.
  };

  SqlError NotUpdatable(std::string_view reason) const;

  Binding& binding_;
  const Relation& view_;
  const ast::QualifiedName& name_;
  std::string_view verb_;  // Such as "insert into".
  const Relation* table_ = nullptr;
  std::vector<Layer> below_;
  std::vector<const Field*> fields_;  // By column of the view; null for one that is computed.
};

}  // namespace threescore::binder
