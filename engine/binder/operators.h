// Resolves operators: comparisons, which become kCompare, and the others, which are functions.
#pragma once

#include "engine/binder/coercion.h"
#include "engine/binder/overload.h"

namespace threescore::binder {

// An operator, for operands of certain types.
struct ResolvedOperator {
  CallTypes types;
  std::optional<CompareOp> comparison;
  const ScalarFunction* function = nullptr;  // Unless it is a comparison.
};

// An operator that the syntax implies, as BETWEEN does >=. Errors point at `offset`.
ast::QualifiedName ImpliedOperator(std::string symbol, int offset);

// For one operand or two. Throws 42883 or 42725.
ResolvedOperator ResolveOperator(const Binding& binding, const ast::QualifiedName& name,
                                 std::span<const Type> operands);

ExprPtr ApplyOperator(Binding& binding, const ResolvedOperator& resolved,
                      std::span<const Operand> operands);

// Resolves and applies a binary operator.
ExprPtr BindOperator(Binding& binding, const ast::QualifiedName& name, const Operand& left,
                     const Operand& right);

// Applies a boolean operator to two rows: = and <> field by field, < and its like in dictionary
// order.
ExprPtr CompareRows(Binding& binding, const ast::QualifiedName& name, std::span<const Operand> left,
                    std::span<const Operand> right);

// Throws 42601 unless the rows are of one length.
void CheckRowLengths(size_t left, size_t right, int offset);

}  // namespace threescore::binder
