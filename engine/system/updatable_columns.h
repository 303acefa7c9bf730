#pragma once

#include <algorithm>
#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

// What INSERT, UPDATE and DELETE can do to a table, or through a view, privileges aside.
struct Updatable {
  bool any() const { return !columns.empty(); }
  bool Has(FieldId column) const { return std::ranges::binary_search(columns, column); }

  bool deletes = false;
  std::vector<FieldId> columns;
};
Updatable UpdatableColumns(const Relation& relation, const CatalogView& catalog);

}  // namespace threescore
