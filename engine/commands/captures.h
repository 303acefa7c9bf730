// Restore points, clones and backups all start from a capture: one committed version of the
// catalog, and a copy of the metastore that says the same. No rows are read, no lock is taken, and
// commits wait only while that copy is made.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/catalog/catalog_store.h"

namespace threescore::commands {

struct Capture {
  // Of one database, or of the whole warehouse with its restore points. Leaves out what is
  // temporary. Throws 3D000 if the database is gone.
  Capture(CatalogStore& store, std::optional<Oid> database);

  std::shared_ptr<const Catalog> catalog;  // It keeps the files from removal.
  std::unique_ptr<Metastore> copy;
  FileList files;  // Those of `copy` that are in the file store, each name once.
  uint64_t tables = 0, rows = 0;
};

// The changes that fill a new database with what the copy of another holds, under the same oids
// and in the same files. Gives `target` that one's collation, but not its comment or settings.
std::vector<Change> ContentsOf(Metastore& copy, Database& target, CatalogStore& store);

}  // namespace threescore::commands
