// The T-SQL that PostgreSQL's grammar reads but that means nothing there: type names, functions, +
// on strings and TOP (n). Each is a last resort, so a user's type or function of the name wins.
#pragma once

#include <optional>

#include "engine/binder/coercion.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

// tsql_types.cc
// Nullopt unless it is one of T-SQL's names. Heeds the modifiers, but not `is_array`.
std::optional<Type> FindTsqlType(const ast::TypeName& name);
// What a cast to the name adds to that to its type.
ExprPtr WithinTsqlRange(ExprPtr cast, const ast::TypeName& name);
// The same for a column: tinyint and bit are a smallint with a constraint.
std::optional<ast::Check> ImpliedCheck(const ast::ColumnDefinition& column, const Type& type);

// tsql_calls.cc. Those that give a pointer give null if the syntax is not T-SQL's.
ExprPtr BindTsqlCall(Scope& scope, const ast::FunctionCall& call, const ast::Expr& syntax);
ExprPtr BindStringSum(Binding& binding, const ast::QualifiedName& name, const Operand& left,
                      const Operand& right);
// The operand of a prefix operator. The error for what is meant as @name or @@name gets a hint.
Operand BindPrefixOperand(Scope& scope, const ast::Operator& prefix);
// `SELECT TOP (5) a` is read as the call top(5) with the alias a. Gives the count, and makes the
// first item the column.
ast::ExprPtr TakeTop(Binding& binding, std::vector<ast::SelectItem>& items);

// tsql_dates.cc
ExprPtr BindDateAdd(Scope& scope, const ast::FunctionCall& call);
ExprPtr BindDateDiff(Scope& scope, const ast::FunctionCall& call);
ExprPtr BindBigDateDiff(Scope& scope, const ast::FunctionCall& call);
ExprPtr BindDatePart(Scope& scope, const ast::FunctionCall& call);

// For those three files. The call of the overload with exactly these types, and a cast that throws
// 42804 if there is none. Neither shows in a view's text.
ExprPtr CallExactly(std::string_view name, std::initializer_list<TypeId> types,
                    std::vector<ExprPtr> arguments);
ExprPtr ConvertArgument(Binding& binding, const Operand& operand, const Type& to);

}  // namespace threescore::binder
