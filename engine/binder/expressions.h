// Binds scalar expressions. The work is spread over expressions.cc, predicates.cc and calls.cc.
#pragma once

#include "engine/binder/coercion.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

// The result may be of unknown type, and may hold deferred columns and aggregates.
Operand BindExpr(Scope& scope, const ast::Expr& syntax);
// The same, but it may be a record whose fields are not known yet.
Operand BindOpenExpr(Scope& scope, const ast::Expr& syntax);
// Whether it is the pseudo-type, which stands for any record.
bool NamesRecord(Binding& binding, const ast::TypeName& name);
std::vector<Operand> BindExprs(Scope& scope, const ast::ExprList& list);
// For the items of a row, where `t.*` stands for several.
void BindRowItem(Scope& scope, const ast::Expr& item, std::vector<Operand>& row);
std::vector<Operand> BindRowItems(Scope& scope, const ast::ExprList& list);

// The columns of a subquery that gives at most one row. Attaching the first attaches them all.
std::vector<Operand> BindRowSubquery(Scope& scope, const ast::Expr& syntax);

// Binds the condition of a clause. Gives null for null.
ExprPtr BindCondition(Scope& scope, const Clause& clause, const ast::ExprPtr& syntax);

// Each binds one kind of node, which is that of `syntax`.
ExprPtr BindNode(Scope& scope, const ast::Operator& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::Logical& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::IsTest& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::IsDistinct& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::Between& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::InList& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::ArrayComparison& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::Subquery& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::FunctionCall& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::GroupingCall& node, const ast::Expr& syntax);
ExprPtr BindNode(Scope& scope, const ast::ValueFunction& node, const ast::Expr& syntax);

// Calls a function that has one overload and stands behind some syntax, such as GREATEST.
ExprPtr CallBuiltIn(std::string_view name, std::vector<ExprPtr> arguments, Type result);

// Throws if it is evaluated. The error shows the row, unless that is empty.
ExprPtr Raise(SqlState state, std::string message, const ErrorSubject& subject,
              std::vector<ExprPtr> row = {});

// Records a call of a set-returning function. Throws 0A000 if the clause allows none.
void NoteSetCall(Scope& scope, const ast::Expr& syntax);

// Throws 0A000 if a set-returning call has been bound since `scope.last_set_call` was `before`.
void RefuseSetCalls(const Scope& scope, const ast::Expr* before, std::string_view message);

}  // namespace threescore::binder
