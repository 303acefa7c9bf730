// What several system tables and functions tell of a relation, in PostgreSQL's terms.
#pragma once

#include <string>
#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

const std::string& SchemaName(Oid schema, const CatalogView& catalog);
const std::string& RoleName(Oid role, const CatalogView& catalog);

// As in pg_class. A system table is a table or a view, as it is in PostgreSQL.
char KindLetter(const Relation& relation);
bool IsTemporary(const Relation& relation, const CatalogView& catalog);
char PersistenceLetter(const Relation& relation, const CatalogView& catalog);
// Whether PostgreSQL would have a file for it.
bool HasFileNode(const Relation& relation);
// Of another session.
bool IsForeignTemporary(Oid schema, const CatalogView& catalog);
// The oid of its row type, or 0.
Oid RowTypeOid(const Relation& relation);
uint64_t StoredBytes(const Relation& relation);
// Whether it has a foreign key or is the parent of one. PostgreSQL has triggers for those.
bool HasKeyTriggers(const Relation& relation, const Database& database);

struct IndexOnTable {
  const Relation& table;
  const TableIndex& index;
};
// Requires a relation of kind kIndex.
IndexOnTable IndexOf(const Relation& index, const Database& database);
// Requires the id of one.
const Field& ColumnById(const Relation& relation, FieldId id);
// Those that pg_attribute lists for an index or a sequence, whose Relation has none.
std::vector<Field> ImpliedColumns(const Relation& relation, const Database& database);
// Those of its keys, with 0 for an expression, and then the included ones.
std::vector<FieldId> IndexedFields(const TableIndex& index);
// What an index's column is called if it is an expression.
std::string IndexLabelOf(const ast::Expr& expression);
// The oid of its access method.
Oid MethodOf(const TableIndex& index);

// The catalog that lists a schema, a relation or a user's object, and its oid there.
struct Listing {
  Oid catalog = 0, oid = 0;
};
Listing ListingOf(Oid object, const Database& database);

}  // namespace threescore
