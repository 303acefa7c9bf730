// Looks up the names of what is built in, and tells a mistake from something of PostgreSQL's that
// we lack, so that the latter can fail with 0A000.
#pragma once

#include <optional>
#include <string_view>

#include "engine/catalog/catalog.h"
#include "engine/parser/ast_expression.h"

namespace threescore::binder {

// Whether the name is unqualified or in pg_catalog. Throws 3F000 if its schema does not exist.
bool MayBeBuiltIn(const ast::QualifiedName& name, const CatalogView& catalog);

// By its name in pg_type.
std::optional<Type> FindType(std::string_view name);

// Whether PostgreSQL has a type with the name.
bool IsPostgresType(std::string_view name);

// Whether the name is of a function in PostgreSQL's manual that we lack.
bool IsPostgresFunction(std::string_view name);

// pg_catalog, or information_schema for its few.
Oid SchemaOfBuiltIn(std::string_view function);

}  // namespace threescore::binder
