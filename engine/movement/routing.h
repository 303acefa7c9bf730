#pragma once

#include <span>
#include <vector>

#include "engine/vector/batch.h"

namespace threescore {

// Replaces each distribution by the part that has it, of at most as many parts. It reads and
// writes past their end.
void DistributionsToParts(std::span<uint8_t> numbers, size_t parts);

// A batch with its rows stably sorted into parts.
class PartitionedBatch {
 public:
  // Part p of `parts` gets the rows whose keys lie in the distributions that node p of as many
  // would own. So with 60 parts, each is one distribution.
  PartitionedBatch(const Batch& batch, std::span<const size_t> key_columns,
                   std::span<const Type> key_types, size_t parts);
  // The same, given each row's part. It reads past their end.
  PartitionedBatch(const Batch& batch, std::span<const uint8_t> row_parts, size_t parts);

  // Gathers nothing until it is read.
  Batch Part(size_t part) const;
  size_t RowsOf(size_t part) const;
  // Gathers all parts at once, after which threads may share them.
  void Materialize() const;
  // Copies the bytes of a column's plain strings, so that each part's lie together.
  void PackStrings(size_t column);

 private:
  void Divide(const Batch& batch, std::span<const uint8_t> row_parts, size_t parts);
  void SelectByMasks(const Batch& batch, std::span<const uint8_t> row_parts, size_t parts);
  void SortByCounting(const Batch& batch, std::span<const uint8_t> row_parts, size_t parts);

  std::vector<Batch> selected_;  // If there are few parts. Otherwise:
  Batch sorted_;
  std::vector<uint32_t> starts_;
};

}  // namespace threescore
