// Reconciles deletes with merges, whichever of the two is committed first.
#pragma once

#include <optional>

#include "engine/catalog/change.h"

namespace threescore {

// The rows that the change deletes, by their places in `table`, each file once. Nullopt if one of
// them is no longer stored.
std::optional<std::vector<FileRows>> LocateRows(const change::DeleteRows& change,
                                                const TableVersion& table);

// The change as it applies to `catalog`: a delete names files that it has, and a merge carries over
// the deletes that it did not see. One that conflicts is left for ApplyChange() to refuse.
Change Relocated(Change change, const Catalog& catalog);

}  // namespace threescore
