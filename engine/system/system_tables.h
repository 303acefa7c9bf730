// pg_catalog, information_schema and sys. Their tables store nothing: a scan computes the rows from
// the statement's catalog version or the pool, and the ordinary binder and executor do the rest.
#pragma once

#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/vector/batch.h"

namespace threescore {

class ComputePool;

// What the rows are computed from.
struct SystemContext {
  const CatalogView& catalog;
  const ComputePool& pool;
};

// The relations of kind kSystemTable that every database holds.
std::vector<Relation> SystemRelations();

// All rows and columns of one of them.
Batch ReadSystemTable(Oid oid, const SystemContext& context);

// The table of pg_catalog that lists a schema, a relation or a user's object.
struct ListingTable {
  Oid oid;
  std::string_view name;
};
ListingTable SystemTableOf(Oid object, const Database& database);

}  // namespace threescore
