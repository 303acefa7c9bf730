// What the views of information_schema share.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "engine/catalog/rights.h"
#include "engine/system/definition.h"
#include "engine/system/relation_facts.h"

namespace threescore {

inline const char* YesOrNo(bool yes) { return yes ? "YES" : "NO"; }

// One of them, by its name without the schema's.
SystemTable StandardView(std::string_view name,
                         void (*fill)(const SystemContext& context, SystemRows& rows),
                         double rows_per_relation = 0);

// Fills the columns that name the database, such as table_catalog.
void SetDatabaseColumns(std::initializer_list<std::string_view> columns, const CatalogView& catalog,
                        SystemRows& rows);

// Whether it is a table or view, and not one that another session keeps for itself.
bool IsTableOrView(const Relation& relation, const CatalogView& catalog);

// What a domain is defined over, which may be a domain too; any other type itself.
Type UnderlyingType(const Type& type, const Database& database);
// As data_type has it: "integer", "ARRAY" or "USER-DEFINED".
std::string StandardTypeName(const Type& type);
struct QualifiedTypeName {
  std::string_view schema;
  std::string name;
};
QualifiedTypeName UdtNameOf(const Type& type, const CatalogView& catalog);

// Sets data_type, udt_schema and udt_name for the next rows. The last two may have a prefix.
void SetTypeName(const Type& type, const CatalogView& catalog, SystemRows& rows,
                 std::string_view prefix = "");
// Sets the columns from character_maximum_length to interval_type.
void SetTypeFacts(const Type& type, SystemRows& rows);
// Sets collation_catalog, collation_schema and collation_name, to NULL for the default one.
void SetCollation(const Type& type, const CatalogView& catalog, SystemRows& rows);

// Such as "with_tax_16400".
std::string SpecificName(std::string_view function, Oid oid);

}  // namespace threescore
