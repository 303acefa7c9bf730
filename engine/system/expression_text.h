#pragma once

#include <string>

#include "engine/catalog/catalog.h"

namespace threescore {

// A stored expression of `table` as SQL, with today's names. It is PostgreSQL's text, except that
// casts and the types of inner literals show only where they were written.
std::string ExpressionText(const StoredExpression& expression, const Relation& table,
                           const CatalogView& catalog);

}  // namespace threescore
