// Turns syntax trees into typed logical plans, by PostgreSQL's rules for names and types. Binding
// reads only the catalog, so it also serves to describe a statement without running it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/catalog/catalog.h"
#include "engine/parser/ast.h"
#include "engine/plan/plan.h"

namespace threescore {

// How deep a logical plan may be, views included, so that later stages can recurse.
inline constexpr int kMaxPlanDepth = 2000;

struct BindContext {
  const CatalogView& catalog;
  const Environment& environment;
  const Cancellation& cancellation;
  // The types that the client declared. The binder infers those that are kUnknown or beyond the
  // end. With nullopt, as in a simple query, any $n is an error.
  std::optional<std::vector<Type>> parameter_types;
  // Called for each table under FOR UPDATE or FOR SHARE. Unset if the statement will not run.
  // False if SKIP LOCKED is to skip its rows.
  std::function<bool(const Relation&, const ast::RowLocking&)> lock_rows;
  bool reads_rows = false;  // The query will run, so its materialized views must be populated.
  bool checks_privileges = true;  // On the relations and functions that it uses.
  Oid identity_insert = 0;        // The table of SET IDENTITY_INSERT ... ON.
};

// Such as "FOR UPDATE".
std::string_view ClauseName(const ast::RowLocking& locking);

struct BoundColumn {
  std::string name;
  Type type;
  Oid table = 0;  // With `field`, set if it is a plain column of a table or view.
  FieldId field = 0;
};

struct BoundTarget {
  std::shared_ptr<const TableVersion> table;
  std::string_view command;  // "INSERT", "UPDATE", "DELETE" or "MERGE".
  bool inserts = true, deletes = false;
  std::vector<FieldId> updated;  // The fields that it may change in rows that stay.
  // ON CONFLICT: the indexes that decide. The command is "INSERT".
  std::optional<std::vector<Oid>> arbiters;
  // If set, `table` is a scratch table, for what the next target that is not one does to the keys
  // of this index or foreign key (foreign_keys.h).
  Oid scratch_for = 0;
};

struct BoundStatement {
  Query query;
  std::vector<BoundColumn> columns;  // One per Query::result; but for those of `targets`.
  std::vector<Type> parameter_types;
  std::vector<Oid> dependencies;  // The relations that its own text names; sorted, no repeats.
  // What it writes, its own table last. The result starts with the column of each one's Write, and
  // the rows for the client are those where all these are NULL.
  std::vector<BoundTarget> targets;
  std::string_view command = "SELECT";  // Or as in BoundTarget.
  bool reads_sequence = false;  // The plan holds its position, which moves without a commit.

  bool returns_rows() const { return command == "SELECT" || !columns.empty(); }
};

BoundStatement BindQuery(const ast::Query& query, const BindContext& context);
// Whether it is an INSERT, UPDATE, DELETE or MERGE, or a query with one in its WITH. BindWrite
// requires that, and BindQuery refuses it.
bool IsWrite(const ast::Statement& statement);
BoundStatement BindWrite(const ast::Statement& statement, const BindContext& context);

// For CREATE TABLE AS: makes a bound query write its columns to the table's fields, in order.
BoundStatement WriteResultTo(std::shared_ptr<const TableVersion> table, BoundStatement query);

struct BoundView {
  std::string definition;            // For Relation::definition.
  std::vector<BoundColumn> columns;  // Named by the query: the view's column list is not applied.
  std::vector<Oid> dependencies;
  std::vector<ColumnUse> used_columns;
  std::vector<Oid> used_objects;
};

// `statement_text` is the text of the one CREATE statement that has the query.
BoundView BindView(const ast::Query& query, std::string_view statement_text,
                   const BindContext& context);

// Throws 42704 for a name that is no type, and 0A000 for one of PostgreSQL's that we lack.
Type BindTypeName(const ast::TypeName& name, const CatalogView& catalog);

}  // namespace threescore
