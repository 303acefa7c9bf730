// Users' types as the rest of the engine sees them: a Type that carries its own description.
//
// The oid of a row type or of an array type is not drawn, but is that of its relation or element
// with a high bit set. So these types exist without being stored.
#pragma once

#include <optional>

#include "engine/catalog/user_object.h"

namespace threescore {

// Whether it is a user's table, view or composite type.
bool HasRowType(const Relation& relation);
// For a system table, an anonymous record.
Type RowTypeOf(const Relation& relation, const Database& database);
// Requires an enum or a domain.
Type TypeOf(const UserObject& object, const Database& database);

// Of a user's relation that has one, and of the array of a user's type.
Oid RowTypeOid(Oid relation);
Oid ArrayTypeOid(Oid type);

// sql_identifier and its like. They have no UserObject, and check nothing.
const std::vector<Type>& InformationSchemaDomains();

// The object or relation that defines the type with this oid, or its elements.
Oid DefinerOf(Oid type);

// Any type, built in or not. Nullopt if there is none.
std::optional<Type> FindType(const Database& database, Oid oid);
// A user's type in one schema. "_name" is the array of "name".
std::optional<Type> FindUserType(const Database& database, Oid schema, const std::string& name);

// The type with the names and labels of today. What is gone stays as it was.
Type CurrentType(const Type& type, const Database& database);

// Whether values of the type are, or hold, values of the one that `definer` defines.
bool HoldsType(const Type& type, Oid definer, const Database& database);

// Its name with its modifiers, and with its schema unless the search path finds it.
std::string DisplayName(const Type& type, const CatalogView& catalog);

}  // namespace threescore
