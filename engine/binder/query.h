// Binds queries. The work is spread over query.cc (WITH, VALUES), select.cc, from_clause.cc and
// set_operations.cc.
#pragma once

#include "engine/binder/coercion.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

struct Output {
  std::string name;
  Operand value;
  Oid table = 0;  // With `field`, the stored column that it is.
  FieldId field = 0;
};

// Each output is a column of the plan that no other output is, or else of unknown type: a literal
// or parameter that an INSERT or set operation around the query may still give a type.
struct BoundQuery {
  PlanPtr plan;
  std::vector<Output> outputs;
};

// `outer` is null for a query that can see no other.
BoundQuery BindOpenQuery(Binding& binding, Scope* outer, const ast::Query& query);
// The same, with text for what is unknown.
BoundQuery BindTypedQuery(Binding& binding, Scope* outer, const ast::Query& query);

// Computes the outputs whose values have been replaced, as by a cast, and drops all other columns.
void ProjectOutputs(Binding& binding, BoundQuery& query);

std::vector<ScopeColumn> ScopeColumnsOf(const BoundQuery& query);

// One query of a WITH.
struct CommonTable {
  const ast::CommonTable* syntax = nullptr;
  Scope* outer = nullptr;  // What its query sees.
  std::vector<ScopeColumn> columns;
  std::optional<size_t> shared;  // In Binding::shared. Otherwise each use has a plan of its own.
  // The plan for the first such use, with what it uses of the scopes around it.
  PlanPtr unused;
  std::vector<Reference> references;
  bool is_volatile = false;
  bool reads_itself = false;
  std::optional<uint32_t> recursion;  // Set if it stands for the work table of that Recurse.
};

// Holds a scope for each query of a WITH.
class WithClause {
 public:
  WithClause(Binding& binding, Scope* outer, const std::vector<ast::CommonTable>& with);

  // The one that sees them all.
  Scope* scope() const { return innermost_; }

 private:
  std::list<CommonTable> tables_;
  std::list<Scope> scopes_;
  Scope* innermost_;
};

// Rows with named columns.
struct Source {
  PlanPtr plan;
  std::vector<ScopeColumn> columns;
  // Those added since the view that reads it was made. Only its whole row has them.
  std::vector<ScopeColumn> later_columns;
  std::vector<ScopeColumn> system_columns;  // As in ScopeTable.
};

// `columns` are of Binding::shared[index].
Source ReadSharedPlan(Binding& binding, size_t index, std::vector<ScopeColumn> columns);
Source ReadCommonTable(Binding& binding, CommonTable& table);

// Enters the tables into the scope, and returns their product.
PlanPtr BindFrom(Scope& scope, const std::vector<ast::FromItemPtr>& from);

// An inner, left or right join whose condition may hold subqueries.
PlanPtr JoinOnCondition(Binding& binding, Join join, PlanPtr left, PlanPtr right);

// Items that the scope's clause allows no aggregate or set-returning call in.
std::vector<Output> BindPlainSelectList(Scope& scope, const std::vector<ast::SelectItem>& items);

// Each also binds the query's ORDER BY and LIMIT. SortAndLimit is for the other kinds of query.
BoundQuery BindSelect(Binding& binding, Scope* outer, const ast::Query& query);
BoundQuery SortAndLimit(Binding& binding, Scope* outer, const ast::Query& query, BoundQuery body);

BoundQuery BindSetOperation(Binding& binding, Scope* outer, const ast::SetOperation& operation);

// The items of one row of VALUES. Throws unless there are `width` of them, if that is given.
// With `for_insert`, DEFAULT is allowed.
std::vector<Operand> BindValuesRow(Scope& scope, const ast::ExprList& row,
                                   std::optional<size_t> width, bool for_insert);
// Each row has a value of exactly each column's type.
PlanPtr PlanValues(Binding& binding, Values values);

// Groups by `keys`, which may be none, and gives no row for no input.
PlanPtr GroupBy(Binding& binding, PlanPtr input, Aggregate aggregate);

}  // namespace threescore::binder
