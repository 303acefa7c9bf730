// What several system tables and functions tell of a type, in PostgreSQL's terms.
#pragma once

#include <optional>
#include <string>

#include "engine/catalog/catalog.h"
#include "engine/system/postgres_facts.h"

namespace threescore {

// Whether pg_type lists it. That goes for pseudo-types like cstring too, which only describe.
bool HasBuiltInType(Oid oid);

// How PostgreSQL would store and read it: a built-in type's own row, or one of its kind.
postgres::TypeRow RowOfType(const Type& type);
// Of its values, or 0.
Oid CollationOidOf(const Type& type);
// As a column of the type has it. A domain keeps that of its base type to itself.
int32_t ColumnTypmod(const Type& type);

// Its name in pg_type, such as "int4" or "_int4".
std::string CatalogNameOf(const Type& type);
// Both require a type that exists.
Oid SchemaOfType(Oid type, const Database& database);
Oid OwnerOfType(Oid type, const Database& database);

// As format_type gives it. A typmod of -1 is not the same as none. Nullopt if there is no such
// type.
std::optional<std::string> FormatType(Oid oid, std::optional<int32_t> typmod,
                                      const CatalogView& catalog);

// What the SQL standard tells of a type besides its name.
struct StandardTypeFacts {
  std::optional<int> characters, bytes, precision, radix, scale, seconds_precision;
  std::optional<std::string> interval_fields;
};
StandardTypeFacts StandardFactsOf(const Type& type);
// A built-in type, with the typmod if that is one that it can have.
std::optional<Type> TypeWithTypmod(Oid oid, int32_t typmod);

}  // namespace threescore
