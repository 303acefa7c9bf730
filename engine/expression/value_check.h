// Checks values as they pass, as a domain must. The test travels as a constant argument and reads
// nothing but the value, so the value is computed once, and the test can also run on the elements
// of an array or the field of a record.
#pragma once

#include <optional>
#include <tuple>

#include "engine/expression/expr.h"

namespace threescore {

struct ValueCheck {
  ExprPtr test;         // Of any type. It throws for a value that fails.
  ColumnId column = 0;  // What the test calls the value.
  // If set, the test is of this child of each array or record that is not NULL.
  std::optional<size_t> child;

  static auto Fields(auto& self) { return std::tie(self.test, self.column, self.child); }
};

// An expression with the value of `value`.
ExprPtr MakeChecked(ExprPtr value, const ValueCheck& check);

// What the evaluator runs for it.
Vector RunValueCheck(const Call& call);

}  // namespace threescore
