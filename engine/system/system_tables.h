// pg_catalog and information_schema. Their tables store nothing: a scan computes the rows from the
// statement's catalog version, and the ordinary binder and executor do the rest.
#pragma once

#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/vector/batch.h"

namespace threescore {

// What the rows are computed from.
struct SystemContext {
  const CatalogView& catalog;
};

// The relations of kind kSystemTable that every database holds.
std::vector<Relation> SystemRelations();

// All rows and columns of one of them.
Batch ReadSystemTable(Oid oid, const SystemContext& context);

}  // namespace threescore
