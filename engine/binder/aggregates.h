// Calls of aggregates and window functions, once their overload is chosen.
#pragma once

#include "engine/binder/coercion.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

// What had been bound before a call's arguments, to tell what they added.
struct CallStart {
  explicit CallStart(const Scope& scope)
      : references(scope.binding.references.size()),
        aggregated(references),
        last_set_call(scope.last_set_call),
        last_window_call(scope.last_window_call) {}

  size_t references;
  size_t aggregated;  // The references up to here are those of direct arguments.
  const ast::Expr *last_set_call, *last_window_call;
};

struct AggregateSyntax {
  const ast::FunctionCall& node;
  const ast::Expr& syntax;
  CallStart start;
  std::span<const Operand> operands;  // As written, followed by those of WITHIN GROUP.
  ExprPtr filter;
};

// `arguments` are the operands, coerced for `function`.
ExprPtr BindAggregateCall(Scope& scope, const AggregateSyntax& call,
                          const AggregateFunction& function, std::vector<ExprPtr> arguments,
                          const Type& result);
// rank(...) WITHIN GROUP and its like, which coerce their own operands.
ExprPtr BindHypotheticalCall(Scope& scope, const AggregateSyntax& call);

// Throws 42883 if the type has no order. `purpose` is "ordering" or "equality". The error points
// at `offset`, or else at the operand.
ExprPtr AsKey(Binding& binding, const Operand& operand, std::string_view purpose, int offset = -1);
std::vector<BoundSortKey> BindSortKeys(Scope& scope, const std::vector<ast::SortKey>& keys);

}  // namespace threescore::binder
