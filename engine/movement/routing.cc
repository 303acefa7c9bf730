#include "engine/movement/routing.h"

#include <array>
#include <utility>

#include "engine/vector/distribution_hash.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A mask costs a SIMD pass for each part, and a sort about as much as this many.
constexpr size_t kMaxMaskedParts = 8;

}  // namespace

void DistributionsToParts(std::span<uint8_t> numbers, size_t parts) {
  if (parts == kDistributions) return;
  const auto part_of = AllocateArray<uint8_t>(kDistributions);
  for (size_t d = 0; d < kDistributions; ++d) part_of.get()[d] = NodeOfDistribution(d, parts);
  LookUpBytes(part_of.get(), kDistributions, reinterpret_cast<const int8_t*>(numbers.data()),
              numbers.size(), numbers.data());
}

PartitionedBatch::PartitionedBatch(const Batch& batch, std::span<const size_t> key_columns,
                                   std::span<const Type> key_types, size_t parts) {
  std::vector<Vector> keys;
  for (const size_t column : key_columns) keys.push_back(batch.column(column));
  const auto buffer = AllocateArray<uint8_t>(batch.rows());
  const std::span numbers(buffer.get(), batch.rows());
  ComputeDistributions(key_types, keys, numbers);
  DistributionsToParts(numbers, parts);
  Divide(batch, numbers, parts);
}

PartitionedBatch::PartitionedBatch(const Batch& batch, std::span<const uint8_t> row_parts,
                                   size_t parts) {
  Divide(batch, row_parts, parts);
}

void PartitionedBatch::Divide(const Batch& batch, std::span<const uint8_t> row_parts,
                              size_t parts) {
  parts <= kMaxMaskedParts ? SelectByMasks(batch, row_parts, parts)
                           : SortByCounting(batch, row_parts, parts);
}

void PartitionedBatch::SelectByMasks(const Batch& batch, std::span<const uint8_t> row_parts,
                                     size_t parts) {
  for (size_t part = 0; part < parts; ++part) {
    const auto mask = AllocateArray<uint8_t>(batch.rows());
    ForEachRow(batch.rows(),
               [in = row_parts.data(), out = mask.get(),
                wanted = static_cast<uint8_t>(part)](size_t i) { out[i] = in[i] == wanted; });
    selected_.push_back(batch.Select(Selection::FromMask(mask, batch.rows())));
  }
}

// The rows are taken as a few stretches side by side, so that one need not wait for the counter of
// the row before it.
void PartitionedBatch::SortByCounting(const Batch& batch, std::span<const uint8_t> row_parts,
                                      size_t parts) {
  constexpr size_t kStretches = 4;
  std::array<std::array<uint32_t, UINT8_MAX + 1>, kStretches> next{};
  const auto for_each_row = [&next, in = row_parts.data(), rows = row_parts.size()](auto visit) {
    const size_t length = rows / kStretches;
    for (size_t i = 0; i < length; ++i) {
#pragma clang loop unroll(full)
      for (size_t s = 0; s < kStretches; ++s) visit(s * length + i, next[s][in[s * length + i]]++);
    }
    for (size_t row = kStretches * length; row < rows; ++row) visit(row, next.back()[in[row]]++);
  };
  for_each_row([](size_t /*row*/, uint32_t /*place*/) {});
  starts_.resize(parts + 1);
  uint32_t start = 0;
  for (size_t part = 0; part < parts; ++part) {
    for (auto& stretch : next) start += std::exchange(stretch[part], start);
    starts_[part + 1] = start;
  }
  const auto order = AllocateArray<uint32_t>(batch.rows());
  for_each_row([out = order.get()](size_t row, uint32_t place) { out[place] = row; });
  sorted_ = batch.Select(Selection(order, batch.rows()));
}

Batch PartitionedBatch::Part(size_t part) const {
  return selected_.empty() ? sorted_.Slice(starts_[part], starts_[part + 1] - starts_[part])
                           : selected_[part];
}

size_t PartitionedBatch::RowsOf(size_t part) const {
  return selected_.empty() ? starts_[part + 1] - starts_[part] : selected_[part].rows();
}

void PartitionedBatch::PackStrings(size_t column) {
  if (!selected_.empty() || sorted_.column(column).layout != Layout::kString) return;
  Batch packed(sorted_.rows());
  for (size_t i = 0; i < sorted_.width(); ++i)
    packed.AddColumn(i == column ? Detach(sorted_.column(i)) : sorted_.column(i));
  sorted_ = std::move(packed);
}

void PartitionedBatch::Materialize() const {
  sorted_.Materialize();
  for (const Batch& part : selected_) part.Materialize();
}

}  // namespace threescore
