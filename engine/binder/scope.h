// The names that an expression can see. Each SELECT has a scope, and so has each common table; a
// name that a scope lacks is sought in the one around it.
#pragma once

#include <list>
#include <optional>

#include "engine/binder/binding.h"

namespace threescore::binder {

// A part of a query, by what its expressions may contain.
struct Clause {
  std::string_view name;
  bool allows_aggregates = false;
  bool allows_set_calls = false;
  bool allows_subqueries = true;
  bool allows_windows = false;
};
inline constexpr Clause kSelectList{"SELECT", true, true, true, true};
inline constexpr Clause kFromSubquery{"FROM clause of their own query level"};
inline constexpr Clause kFromFunction{"functions in FROM", false, true};
inline constexpr Clause kJoinCondition{"JOIN conditions"};
inline constexpr Clause kWhere{"WHERE"};
inline constexpr Clause kGroupBy{"GROUP BY", false, true};
inline constexpr Clause kHaving{"HAVING", true};
inline constexpr Clause kAggregateFilter{"FILTER"};
inline constexpr Clause kDistinctOn{"DISTINCT ON", true, true, true, true};
inline constexpr Clause kOrderBy{"ORDER BY", true, true, true, true};
inline constexpr Clause kLimit{"LIMIT"};
inline constexpr Clause kOffset{"OFFSET"};
inline constexpr Clause kValuesRows{"VALUES"};
inline constexpr Clause kInsertedRow{"VALUES", false, true};

// Which column of what in FROM, or with no `item` which parameter of a function.
struct ColumnOrigin {
  const ast::FromItem* item = nullptr;
  size_t index = SIZE_MAX;  // That, for a system column.
};

struct ScopeColumn {
  std::string name;
  ExprPtr value;  // A plain column, unless USING has merged two.
  Oid table = 0;  // With `field`, the stored column that it is.
  FieldId field = 0;
  bool in_star = true;
  ColumnOrigin origin;
};

// Something in FROM.
struct ScopeTable {
  std::string name;  // Empty for a join without an alias.
  std::vector<ScopeColumn> columns;
  const Relation* relation = nullptr;
  bool has_alias = false;
  bool is_join = false;
  bool is_scalar = false;  // A function, whose name alone means its one value.
  bool is_work_table = false;
  // Set once an outer join may pad it: a column that is NULL in just the padded rows.
  ExprPtr presence;
  std::optional<Type> row_type;            // Of a function that returns a named composite type.
  std::vector<ScopeColumn> later_columns;  // As in Source.
  const ast::FromItem* item = nullptr;
  // Such as tableoid. Only their names find them. One that is a constant is padded by `presence`.
  std::vector<ScopeColumn> system_columns;
};

struct ScopeEntry {
  const ScopeTable* table = nullptr;
  // False inside a join, which offers the columns itself; a qualified name still finds them.
  bool offers_columns = true;
  // It is the left side of the RIGHT or FULL join whose right side is being bound.
  bool forbidden = false;
};

struct BoundSortKey {
  ExprPtr expr;
  bool descending = false, nulls_first = false;
};

struct PendingAggregate {
  Column column;
  uint32_t function = 0;
  std::vector<ExprPtr> arguments;
  bool distinct = false;
  ExprPtr filter;
  std::vector<BoundSortKey> order;
  // The direct arguments of WITHIN GROUP, which may use only the grouping's keys.
  std::vector<ExprPtr> direct;
  const ast::GroupingCall* grouping = nullptr;  // Set for GROUPING(), which has no function.
};

struct PendingWindow {
  Column column;
  uint32_t function = 0;
  std::vector<ExprPtr> arguments;
  ExprPtr filter;
  std::shared_ptr<const ast::Window> over;
};

struct CommonTable;

struct Scope {
  Scope(Binding& binding, Scope* parent)
      : binding(binding), parent(parent), id(binding.next_scope++) {}
  Scope(const Scope&) = delete;

  Binding& binding;
  Scope* const parent;
  const ScopeId id;

  std::list<ScopeTable> tables;  // All so far, in sight or not.
  std::vector<ScopeEntry> entries;
  bool hidden = false;  // While FROM is bound, except in what is lateral.
  CommonTable* common_table = nullptr;
  bool holds_parameters = false;  // Those of a function, around its body.

  const Clause* clause = &kSelectList;
  std::vector<PendingAggregate> aggregates;
  std::vector<PendingWindow> windows;
  const ast::Expr* last_window_call = nullptr;
  const ast::Expr* last_set_call = nullptr;
};

// Both record their references, and throw if a name is missing or ambiguous. ResolveColumn gives
// nullopt for a name that is no column but a table.
std::optional<ScopeColumn> ResolveColumn(Scope& scope, const ast::ColumnRef& ref, int offset);
// For `*`, `t.*` and `t`.
std::vector<ScopeColumn> ExpandStar(Scope& scope, const ast::ColumnRef& ref, int offset);

// For `t` and `t.*` as one value, which is a record unless `t` is a scalar function.
ExprPtr WholeRow(Scope& scope, const ast::ColumnRef& ref, int offset);

// Notes that the statement depends on the stored column that it is, if any.
void NoteUse(Binding& binding, const ScopeColumn& column);
// The same for one whose rows it reads, which takes a privilege.
void NoteRead(Binding& binding, const ScopeColumn& column);

// Throws 42P10 if the references since there were `mark` use a column of this very scope.
void RefuseVariables(const Scope& scope, size_t mark, std::string_view keyword);

// Whether the name alone finds a column in this very scope. Throws if it finds two.
bool HasOwnColumn(const Scope& scope, const std::string& name, int offset);

// Throws 42712 if a table on the left has the name of one on the right.
void CheckDistinctNames(std::span<const ScopeEntry> left, std::span<const ScopeEntry> right);

// Renames the first columns. Throws 42P10 if there are too few, calling the whole `what`.
void ApplyColumnAliases(const ast::Alias& alias, std::string_view what,
                        std::vector<ScopeColumn>& columns, int offset = -1);

}  // namespace threescore::binder
