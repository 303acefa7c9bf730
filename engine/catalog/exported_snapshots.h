// The versions that running transactions have offered to others, by pg_export_snapshot().
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "engine/catalog/catalog.h"

namespace threescore {

// Thread safe.
class ExportedSnapshots {
 public:
  struct Snapshot {
    std::shared_ptr<const Catalog> catalog;
    Oid database = 0;
    bool is_serializable = false, is_read_only = false;  // The transaction that offers it.
  };

  // Gives its identifier. It is on offer for as long as the caller holds it.
  std::string Add(const std::shared_ptr<const Snapshot>& snapshot);
  // Null if there is none.
  std::shared_ptr<const Snapshot> Find(const std::string& identifier) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Snapshot>> snapshots_;
  uint64_t added_ = 0;
};

}  // namespace threescore
