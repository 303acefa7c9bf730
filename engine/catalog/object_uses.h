// Which users' objects and row types a definition needs. Each function gives the oids of objects,
// and of relations for their row types. No index is kept the other way round: dropping searches.
#pragma once

#include <vector>

#include "engine/catalog/user_object.h"

namespace threescore {

// Not what those need in turn.
std::vector<Oid> UsesOf(const Type& type);
std::vector<Oid> UsesOf(const NamedObjects& names);
// Also the sequences that it names.
std::vector<Oid> UsesOf(const StoredExpression& expression);
std::vector<Oid> UsesOf(const TableIndex& index);
// Without the relations among its `dependencies`.
std::vector<Oid> UsesOf(const Relation& relation);
// With the relations that it names.
std::vector<Oid> UsesOf(const UserObject& object);

}  // namespace threescore
