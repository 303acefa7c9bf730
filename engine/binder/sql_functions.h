// Calls of users' functions. Nothing interprets a body: it is bound in the place of the call, so it
// is planned with the query around it and runs on whole batches.
//
//   one expression, such as RETURN a + b    that expression, with the arguments put in
//   any other query                         a subquery with LIMIT 1, correlated on the arguments
//   RETURNS SETOF or TABLE                  a deferred set-returning call that has a plan
#pragma once

#include "engine/binder/call_resolution.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

// The call whose body is being bound.
struct OpenCall {
  Scope* parameters = nullptr;
  // A value that differs from one call to the next, or null if the body is one expression.
  ExprPtr marker;
  bool uses_marker = false;
};

// `operands` are as ChooseFunction() left them.
ExprPtr InlineFunction(Scope& scope, const ChosenFunction& function,
                       std::span<const Operand> operands, const ast::Expr& syntax);

// $n in a function's body.
ExprPtr BindFunctionParameter(Binding& binding, int number, int offset);

// Takes a call of a volatile function. A subquery runs once for all rows with equal arguments, so
// within a function's body the call is made to depend on the marker.
ExprPtr NoteVolatile(Binding& binding, ExprPtr call);

// Binds a body only to find its errors and what it names. Requires no polymorphic type.
void CheckFunctionBody(Binding& binding, const UserObject& function, const ast::Query& body);

}  // namespace threescore::binder
