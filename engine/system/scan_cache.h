// Keeps the columns of whole system tables, so that only the first scan after a change of
// definitions computes them. One for the process; thread-safe. It holds no catalog version.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/vector/vector.h"

namespace threescore {

struct SystemColumns {
  size_t rows = 0;
  std::vector<std::optional<Vector>> columns;  // Those that have been computed, by position.
};

struct ScanCacheKey {
  bool operator==(const ScanCacheKey&) const = default;

  Oid database = 0, table = 0;
  std::string viewer;  // What else the rows depend on.
};

// Null unless the last that was kept under the key has this Catalog::definitions_stamp.
std::shared_ptr<const SystemColumns> FindCachedScan(const ScanCacheKey& key, uint64_t stamp);
void CacheScan(ScanCacheKey key, uint64_t stamp, std::shared_ptr<const SystemColumns> columns);

}  // namespace threescore
