#pragma once

#include <string>
#include <unordered_map>

#include "engine/plan/plan.h"

namespace threescore::planner {

// Prints the columns and expressions of one query, for EXPLAIN. The text is for reading, not for
// parsing.
class ExprText {
 public:
  explicit ExprText(const Query& query);

  // A name that several tables have is qualified, and one that still repeats is numbered.
  const std::string& Name(ColumnId column) const { return names_.at(column); }
  std::string Names(const std::vector<ColumnId>& columns) const;
  std::string Text(const Expr& expr) const;

 private:
  std::string Operand(const Expr& expr) const;
  std::string List(const Expr& expr, size_t first) const;
  std::string CallText(const Expr& call) const;
  std::string CaseText(const Expr& expr) const;

  std::unordered_map<ColumnId, std::string> names_;
};

}  // namespace threescore::planner
