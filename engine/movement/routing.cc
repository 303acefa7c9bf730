#include "engine/movement/routing.h"

#include <array>
#include <numeric>

#include "engine/vector/distribution_hash.h"

namespace threescore {

PartitionedBatch::PartitionedBatch(const Batch& batch, std::span<const size_t> key_columns,
                                   std::span<const Type> key_types, size_t parts)
    : starts_(parts + 1) {
  std::vector<Vector> keys;
  for (const size_t column : key_columns) keys.push_back(batch.column(column));
  const auto buffer = AllocateArray<uint8_t>(batch.rows());
  const std::span distributions(buffer.get(), batch.rows());
  ComputeDistributions(key_types, keys, distributions);

  std::array<uint8_t, kDistributions> part_of{};
  for (size_t d = 0; d < kDistributions; ++d) part_of[d] = NodeOfDistribution(d, parts);
  for (uint8_t& distribution : distributions) {
    distribution = part_of[distribution];
    ++starts_[distribution + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<uint32_t> next = starts_;
  const auto order = AllocateArray<uint32_t>(batch.rows());
  for (uint32_t row = 0; row < batch.rows(); ++row) order.get()[next[distributions[row]]++] = row;
  sorted_ = batch.Select(Selection(order, batch.rows()));
}

}  // namespace threescore
