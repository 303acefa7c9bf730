// The columns that SEARCH and CYCLE add to a recursive query, after its own:
//
//   SEARCH DEPTH FIRST BY a SET s     s is the array of ROW(a) on the way to the row
//   SEARCH BREADTH FIRST BY a SET s   s is ROW(depth, a)
//   CYCLE a SET m USING p             p is the array of ROW(a), and m says whether the last is a
//                                     repeat. The recursion does not go on from such a row.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

class SearchAndCycle {
 public:
  // `start` is the non-recursive term, with the query's column names. Checks the clauses.
  SearchAndCycle(Binding& binding, const ast::CommonTable& syntax, const BoundQuery& start);

  void ExtendStart(BoundQuery& start);
  // Binds the recursive term, with the added columns. `scope` has the work table.
  BoundQuery BindStep(Scope& scope, const ast::QueryPtr& term);

 private:
  void BindMarks();
  ast::QueryPtr SelectingAddedColumns(const ast::Query& term) const;
  ExprPtr RowOf(const std::vector<std::string>& names, const BoundQuery& term,
                const ExprPtr& depth = nullptr) const;

  Binding& binding_;
  const ast::CommonTable& syntax_;
  std::vector<std::string> names_;  // Of the query's own columns.
  std::vector<Type> types_;
  ExprPtr marked_, unmarked_;
};

}  // namespace threescore::binder
