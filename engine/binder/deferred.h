// Puts expressions on plans. An expression is bound before the plan below it is complete, so what
// needs a step of its own (a subquery, a set-returning call, a value to compute only once) is
// deferred: it is a column in the expression, and attaching the expression adds the step.
#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// Returns the column that stands for it.
ExprPtr Defer(Binding& binding, Deferred deferred);
// Null unless `expr` is a column that is still deferred.
Deferred* FindDeferred(Binding& binding, const Expr& expr);
bool HasDeferred(const Binding& binding, const Expr& expr);

// An expression with the same value that may be used several times: `expr` itself, unless it is
// volatile or large. The first use must not be in a branch that the others are outside of.
ExprPtr Once(Binding& binding, ExprPtr expr);

// `expr` for the rows that `filter` keeps. On the others it raises no error. `filter` may be null.
ExprPtr OnlyWhere(const Binding& binding, const ExprPtr& filter, ExprPtr expr);

// For where there is no plan to compute them once: repeats the values that Once() has deferred.
ExprPtr WithoutDeferred(Binding& binding, const ExprPtr& expr, std::string_view clause);

// Like SameExpr, but it sees through deferred columns.
bool Equivalent(Binding& binding, const Expr& a, const Expr& b);

// Whether the expression, or anything deferred in it, reads a column that `plan` outputs.
bool Reads(const Binding& binding, const ExprPtr& expr, const Plan& plan);

// Adds the steps for all that is deferred in `exprs`. Keeps the plan's columns.
void Attach(Binding& binding, PlanPtr& plan, std::span<const ExprPtr> exprs);

// Takes deferred set-returning calls that have no other in their arguments, and runs them in step.
PlanPtr AttachSetCalls(Binding& binding, PlanPtr plan, std::span<const ExprPtr> calls,
                       std::optional<Column> ordinality);

// Does nothing for a null predicate.
void AddFilter(Binding& binding, PlanPtr& plan, const ExprPtr& predicate);

// Collects expressions that a later step needs as columns.
class Projection {
 public:
  enum class Repeats : uint8_t { kShareColumn, kGetOwnColumn };

  Projection(Binding& binding, const Plan& input, Repeats repeats);

  // A column of the input serves as it is.
  Column Add(const ExprPtr& expr, std::string name = "");
  // The input, with the columns added.
  PlanPtr Finish(PlanPtr input);

 private:
  Binding& binding_;
  Repeats repeats_;
  std::unordered_map<ColumnId, std::string> usable_;  // With their names.
  std::vector<ExprPtr> added_;
  Project project_;
};

}  // namespace threescore::binder
