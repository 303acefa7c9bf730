// A database as it was at one moment. The metastore keeps an image of its part of the catalog, and
// the column files that this names stay in the store, shared with whatever else uses them.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "engine/catalog/catalog.h"

namespace threescore {

struct RestorePoint {
  enum class Kind : uint8_t {
    kNamed,  // Kept until it is dropped.
    kScheduled,
    kFinal,  // Taken by DROP DATABASE.
  };

  // The present owner of its database, or else the one at its time.
  Oid OwnerIn(const Catalog& catalog) const {
    const Database* live = catalog.databases.Find(source);
    return live != nullptr ? live->owner : owner;
  }

  Oid oid = 0;
  std::string name;  // Unique in the warehouse.
  Kind kind = Kind::kNamed;
  int64_t time = 0;  // As a timestamptz.
  Oid source = 0;    // The database, which may be gone.
  std::string source_name;
  Oid owner = 0;
  uint64_t tables = 0, rows = 0;
  FileList files;  // Adopted for it alone. The inline ones are only in the image.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.kind, self.time, self.source, self.source_name,
                    self.owner, self.tables, self.rows, self.files);
  }
};

}  // namespace threescore
