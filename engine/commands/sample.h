#pragma once

#include <vector>

#include "engine/commands/session_context.h"

namespace threescore {
class Monitor;
}

namespace threescore::commands {

// Commits a new database, with the sample's tables in it, wholly or not at all. They get the same
// rows on every run. `blank` is from CatalogStore::NewDatabase().
void CreateWithSample(std::vector<Change> blank, CatalogStore& store, const Cluster& cluster,
                      SessionDirectory& sessions, Monitor& monitor,
                      const Cancellation& cancellation);

}  // namespace threescore::commands
