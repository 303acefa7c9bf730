// A column of T-SQL's tinyint or bit is a smallint with a constraint. That belongs to the type, and
// is told by its name, which a dump keeps.
#pragma once

#include <optional>

#include "engine/catalog/catalog.h"
#include "engine/parser/ast.h"

namespace threescore::commands {

// For a column of `table` that has been given the type of that name.
std::optional<ast::Check> TypeRangeOf(const Field& column, const ast::TypeName& type,
                                      const Relation& table, const CatalogView& catalog);
bool IsTypeRangeOf(const Field& column, const CheckConstraint& check);

}  // namespace threescore::commands
