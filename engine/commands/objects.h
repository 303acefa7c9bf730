// The kinds of object that CREATE, ALTER, COMMENT and DROP name, and the rules that they share.
#pragma once

#include "engine/catalog/catalog.h"
#include "engine/parser/ast.h"

namespace threescore::commands {

// Such as "TABLE" and "table".
std::string_view Keyword(ast::ObjectKind kind);
std::string_view Noun(RelationKind kind);
// Requires any but kSchema.
RelationKind RelationKindOf(ast::ObjectKind kind);

// Throws 42809.
void RequireKind(const Relation& relation, RelationKind kind);

// Throws 42939 for a reserved one.
void CheckSchemaName(const std::string& name);
// Takes no alias: a script that makes its own `dbo` must not change `public`. Throws 3F000.
const Schema& GetExactSchema(const std::string& name, const CatalogView& catalog);

}  // namespace threescore::commands
