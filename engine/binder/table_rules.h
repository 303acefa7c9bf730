// Binds defaults, generation expressions, CHECKs and indexes: once to store them, and again at each
// use. The expressions here need no plan step, and read the field with id n as column n.
#pragma once

#include <map>
#include <set>

#include "engine/binder/binder.h"

namespace threescore {

// `kind` is kDefault or kGenerated. Nullopt for DEFAULT NULL, which is no rule.
std::optional<ColumnRule> DefineColumnRule(const ast::Expr& syntax, ColumnRule::Kind kind,
                                           const Relation& table, const Field& field,
                                           const BindContext& context);
// Of a domain or of a function's parameter, which `target` names.
StoredExpression DefineDefault(const ast::Expr& syntax, const Field& target,
                               const BindContext& context);
StoredExpression DefineCheck(const ast::Expr& syntax, const Relation& table,
                             const BindContext& context);
StoredExpression NextValueOf(Oid sequence);

// Whether it is Synapse's IDENTITY, whose values any node may draw, and so in no order.
bool IsUnorderedIdentity(const ColumnRule* rule, const CatalogView& catalog);

// What fills the field when no value is given, in its exact type: its rule, its domain's default,
// or NULL.
ExprPtr BindColumnRule(const Relation& table, const Field& field, const BindContext& context);

// The field, tested by the domains in its type. Null if they have no rules.
ExprPtr BindDomainCheck(const Field& field, const BindContext& context);

// A predicate that throws 23514 for a row that breaks a CHECK, and is true for any other. Null if
// the table has none. As in PostgreSQL, NOT NULL comes first: such rows are left to the writer.
ExprPtr BindRowCheck(const Relation& table, const BindContext& context);

// A predicate that throws 23502 for a NULL in a NOT NULL field. Null if the table has no such
// field.
ExprPtr BindNotNullCheck(const Relation& table);

// An expression that is only a column gives that column.
IndexKey DefineIndexKey(const ast::Expr& syntax, const Relation& table, const BindContext& context);
StoredExpression DefineIndexPredicate(const ast::Expr& syntax, const Relation& table,
                                      const BindContext& context);

struct BoundIndex {
  std::vector<ExprPtr> keys;
  ExprPtr predicate;  // Or null.
};

BoundIndex BindIndex(const Relation& table, const TableIndex& index, const BindContext& context);
// The index that the clause describes. `alias` is what the statement calls the table.
BoundIndex BindConflictTarget(const ast::OnConflict& clause, const std::string& alias,
                              const Relation& table, const BindContext& context);

// The value that ALTER COLUMN TYPE gives `field`, from a row of `before`.
ExprPtr BindConversion(const ast::Expr& syntax, bool has_using, const Relation& before,
                       const Field& field, const BindContext& context);

// An expression that reads no column, as it would be assigned to `field`.
ExprPtr BindConstant(const ast::Expr& syntax, const Field& field, const BindContext& context);

// What an ALTER TABLE must do to the rows that exist.
struct TableRework {
  bool rewrites() const { return reindexes || !values.empty() || !generated.empty(); }
  bool reads() const { return rewrites() || !not_null.empty() || !checks.empty(); }

  std::map<FieldId, ExprPtr> values;  // From the old row.
  std::set<FieldId> generated;        // Computed from the new row.
  std::set<FieldId> not_null;         // To verify, as are the checks.
  std::set<std::string> checks;
  bool reindexes = false;  // Some file lacks an index that it should store.
  ExprPtr filter;          // If set, only the old rows that pass it are taken.
};

// Throws, when run, if a row fails. Writes all rows if the rework rewrites, and else gives none.
BoundStatement BindRework(const Relation& before, const Relation& after, const TableRework& rework,
                          const BindContext& context);

// Makes one of these expressions read `row`, which has an item for each column of the table.
ExprPtr OverRow(const ExprPtr& expr, const Relation& table, std::span<const ExprPtr> row);

}  // namespace threescore
