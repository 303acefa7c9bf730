#pragma once

#include <span>
#include <vector>

#include "engine/vector/batch.h"

namespace threescore {

// A batch with its rows stably sorted into parts.
class PartitionedBatch {
 public:
  // Part p of `parts` gets the rows whose keys lie in the distributions that node p of as many
  // would own. So with 60 parts, each is one distribution.
  PartitionedBatch(const Batch& batch, std::span<const size_t> key_columns,
                   std::span<const Type> key_types, size_t parts);

  size_t rows(size_t part) const { return starts_[part + 1] - starts_[part]; }
  // Gathers nothing until it is read.
  Batch Part(size_t part) const { return sorted_.Slice(starts_[part], rows(part)); }
  // Gathers all parts at once, after which threads may share them.
  void Materialize() const { sorted_.Materialize(); }

 private:
  Batch sorted_;
  std::vector<uint32_t> starts_;
};

}  // namespace threescore
