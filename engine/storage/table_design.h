// How a table's files are laid out, besides its distribution. It never changes what a query gives.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "engine/storage/encoding/compression.h"
#include "engine/storage/table.h"

namespace threescore {

inline constexpr size_t kMaxPartitions = 15000;

enum class StorageKind : uint8_t { kColumnstore, kHeap, kClusteredIndex };

// NULLs come first, or last if it descends.
struct OrderField {
  bool operator==(const OrderField&) const = default;

  FieldId field = 0;
  bool descending = false;

  static auto Fields(auto& self) { return std::tie(self.field, self.descending); }
};

// What CREATE STATISTICS names. Every column has statistics anyway.
struct NamedStatistics {
  std::string name;
  std::vector<FieldId> fields;

  static auto Fields(auto& self) { return std::tie(self.name, self.fields); }
};

// Partitions count from 0 here, and from 1 in SQL. A table without a partition field has one.
struct TableDesign {
  size_t partitions() const { return boundaries.size() + 1; }
  Compression CompressionOf(size_t partition) const;

  StorageKind storage = StorageKind::kColumnstore;
  std::vector<OrderField> order;   // Of each distribution's rows within a file.
  std::string index_name;          // If one was given. See ClusteredIndexName().
  FieldId partition_field = 0;     // Or 0.
  bool range_right = false;        // A row that equals a boundary lies in the partition after it.
  std::vector<Value> boundaries;   // They ascend, and are of the field's type.
  std::vector<uint32_t> archived;  // The partitions under COLUMNSTORE_ARCHIVE, sorted.
  std::vector<NamedStatistics> statistics;

  static auto Fields(auto& self) {
    return std::tie(self.storage, self.order, self.index_name, self.partition_field,
                    self.range_right, self.boundaries, self.archived, self.statistics);
  }
};

const TableDesign& DesignOf(const TableShape& shape);
// Empty for a heap.
std::string ClusteredIndexName(const TableShape& shape);
// The distribution and the design as `name=value`, each of which WITH (name = 'value') takes back.
std::vector<std::string> OptionsOf(const TableShape& shape);
// Requires a partition field.
std::string BoundaryText(const TableShape& shape, const Value& boundary);

}  // namespace threescore
