// Questions about a syntax tree that need no catalog.
#pragma once

#include <string>
#include <unordered_map>

#include "engine/parser/ast_query.h"

namespace threescore::binder {

// Where the expression starts, which is where PostgreSQL points when it is wrong as a whole.
int StartOffset(const ast::Expr& expr);

// The column name of each scalar subquery, which only binding can tell: it may select `*`.
using SubqueryNames = std::unordered_map<const ast::Subquery*, std::string>;

// The name that PostgreSQL gives a result column without an alias.
std::string DefaultColumnName(const ast::Expr& expr, const SubqueryNames& subqueries);

// Whether the two are written alike, wherever they stand.
bool SameSyntax(const ast::Expr& a, const ast::Expr& b);

// Its parts with dots between them, unquoted, for messages.
std::string Dotted(const ast::QualifiedName& name);

// "coalesce" and so on.
std::string_view KeywordOf(ast::Choice::Kind kind);

}  // namespace threescore::binder
