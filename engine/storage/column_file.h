#pragma once

#include <cstdint>
#include <span>

#include <functional>
#include "engine/storage/table.h"

namespace threescore {

class KeyIndex;

// At most kBatchRows consecutive rows of one distribution, within one block.
struct Zone {
  uint32_t block;
  uint32_t offset;  // In the block.
  uint32_t rows;
  uint8_t distribution;
};

// One row per zone. The bounds use SQL's order, ignore NULLs, and are exact for numbers and times.
// Those of strings are rounded outward; a bound that is NULL is unknown, unless every row is.
struct ZoneMap {
  Vector min, max;
  std::vector<uint32_t> null_counts;
};

// An open column file. A block is the unit of encoding, checksums and caching: up to some tens of
// thousands of rows, of one distribution or of several small ones. Thread safe.
class ColumnFile {
 public:
  virtual ~ColumnFile() = default;

  // In the order of the rows, so by distribution.
  virtual std::span<const Zone> zones() const = 0;
  // False for a column that was added after the file was written.
  virtual bool Holds(const Field& field) const = 0;
  virtual const ZoneMap& zone_map(const Field& field) const = 0;

  // A whole block of one column, from the cache or else decoded into it: narrow with exact bounds,
  // coded, or contiguous strings; never constant. Throws XX001, naming the file, if it is damaged.
  virtual Vector Read(size_t block, const Field& field) const = 0;

  // Hints, for a remote store, that a block or a column's zone map and summary will be read.
  virtual void Prefetch(size_t block, const Field& field) const = 0;
  virtual void PrefetchDigests(const Field& field) const = 0;

  // Null unless the file stores that index. It must not outlive the file.
  virtual std::shared_ptr<const KeyIndex> StoredIndex(const KeyColumns& key) const = 0;
  // The index that is cached under `name`, or else one of the sorted entries that `make` gives.
  virtual std::shared_ptr<const KeyIndex> DerivedIndex(
      const std::string& name, const std::function<std::vector<uint64_t>()>& make) const = 0;
};

}  // namespace threescore
