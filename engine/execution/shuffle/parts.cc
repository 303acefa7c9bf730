#include "engine/execution/shuffle/parts.h"

#include <algorithm>
#include <utility>

#include "engine/base/scratch_file.h"
#include "engine/execution/stream.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A writer gathers so many rows for each part, within a share of its thread's part of the budget.
constexpr size_t kRowsPerWrittenPiece = 2048;
constexpr size_t kPendingShareOfBudget = 24;
constexpr size_t kLeastPendingBytes = size_t{256} << 10, kMostPendingBytes = size_t{4} << 20;
constexpr size_t kMostPendingBatches = 256;
// Pieces are joined only up to this size, so that wide rows come in smaller batches.
constexpr size_t kMostJoinedBytes = size_t{1} << 20;

Router RouteBy(std::vector<size_t> keys, std::vector<Type> key_types, auto number_of_hash) {
  return [keys = std::move(keys), types = std::move(key_types), number_of_hash](
             const Batch& rows, std::span<uint8_t> out) {
    const auto hashes = AllocateArray<uint64_t>(out.size());
    HashKeys(types, ColumnsAt(rows, keys), {hashes.get(), out.size()});
    ForEachRow(out.size(), [=, in = hashes.get(), to = out.data()](size_t i) {
      to[i] = number_of_hash(in[i]);
    });
  };
}

}  // namespace

Router RouteByDistribution(std::vector<size_t> keys, std::vector<Type> key_types) {
  return [keys = std::move(keys), types = std::move(key_types)](const Batch& rows,
                                                                std::span<uint8_t> out) {
    ComputeDistributions(types, ColumnsAt(rows, keys), out);
  };
}

Router RouteBySliver(std::vector<size_t> keys, std::vector<Type> key_types) {
  return RouteBy(std::move(keys), std::move(key_types),
                 [](uint64_t hash) { return (hash >> 32) * (kSlivers * kDistributions) >> 32; });
}

Router RouteByHash(std::vector<size_t> keys, std::vector<Type> key_types, size_t level) {
  const uint64_t salt = (level + 1) * 0x9e3779b97f4a7c15;
  return RouteBy(std::move(keys), std::move(key_types), [salt](uint64_t hash) {
    uint64_t mixed = (hash ^ salt) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (mixed >> 32) * kDistributions >> 32;
  });
}

PartitionedBatch Route(std::span<const Type> types, std::vector<Batch> batches,
                       const Router& router, size_t parts) {
  const Batch rows = Concatenate(types, batches);
  const auto buffer = AllocateArray<uint8_t>(rows.rows());
  // Joining may have decoded strings, whose dictionaries are quicker to hash.
  uint8_t* next = buffer.get();
  for (Batch& batch : batches) {
    const size_t count = batch.rows();
    router(std::exchange(batch, {}), {next, count});
    next += count;
  }
  const std::span numbers(buffer.get(), rows.rows());
  if (parts < kDistributions) DistributionsToParts(numbers, parts);
  return {rows, numbers, parts};
}

size_t RowsIn(std::span<const HeldBatch> batches) {
  size_t rows = 0;
  for (const HeldBatch& batch : batches) rows += batch.rows();
  return rows;
}

size_t BytesIn(std::span<const HeldBatch> batches) {
  size_t bytes = 0;
  for (const HeldBatch& batch : batches) bytes += batch.memory_bytes();
  return bytes;
}

PartWriter::PartWriter(std::vector<Type> types, Router router, size_t parts,
                       const NodeContext& context)
    : types_(std::move(types)),
      router_(std::move(router)),
      parts_(parts),
      most_pending_bytes_(
          std::clamp(context.memory.budget_bytes() / (kPendingShareOfBudget * context.threads()),
                     kLeastPendingBytes, kMostPendingBytes)),
      memory_(context.memory) {}

void PartWriter::Add(Batch batch, size_t part) {
  const size_t slices = std::min(batch.rows(), batch.MemoryBytes() / most_pending_bytes_);
  if (slices <= 2) return Gather(std::move(batch), part);
  // Writing copies the rows twice, which there may be no room for with all of a wide batch.
  for (size_t i = 0; i < slices; ++i) {
    const size_t first = i * batch.rows() / slices;
    Gather(batch.Slice(first, (i + 1) * batch.rows() / slices - first), part);
  }
}

void PartWriter::Gather(Batch batch, size_t part) {
  if (router_) part = 0;
  const size_t most_rows = router_ ? parts_.size() * kRowsPerWrittenPiece : kBatchRows;
  if (part != pending_part_ || pending_rows_ + batch.rows() > most_rows) Flush();
  if (ShouldDetach(batch.rows(), pending_.size())) batch = Detach(batch);
  pending_part_ = part;
  pending_rows_ += batch.rows();
  pending_bytes_ += batch.MemoryBytes();
  pending_.push_back(std::move(batch));
  memory_.Resize(pending_bytes_);
  if (pending_bytes_ >= most_pending_bytes_ || pending_.size() == kMostPendingBatches ||
      (pending_bytes_ >= kLeastPendingBytes && memory_.ShouldSpill())) {
    Flush();
  }
}

void PartWriter::Flush() {
  if (pending_.empty()) return;
  // The rows are joined, and the joined ones sorted.
  MemoryReservation copies(memory_.account());
  memory_.Resize(0);
  copies.Resize(2 * pending_bytes_);
  pending_rows_ = pending_bytes_ = 0;
  if (!router_) return Write(Concatenate(types_, std::exchange(pending_, {})), pending_part_);
  const PartitionedBatch sorted =
      Route(types_, std::exchange(pending_, {}), router_, parts_.size());
  sorted.Materialize();
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (sorted.RowsOf(part) > 0) Write(sorted.Part(part), part);
  }
}

void PartWriter::Write(const Batch& rows, size_t part) {
  if (file_ == nullptr) file_ = std::make_shared<ScratchFile>(memory_.account());
  BatchSlicer slicer;
  slicer.Reset(rows);
  while (const std::optional<Batch> slice = slicer.Next()) parts_[part].emplace_back(*slice, file_);
}

std::vector<RowPart> PartWriter::Finish() {
  Flush();
  file_ = nullptr;
  return std::move(parts_);
}

std::optional<Batch> PartReader::Next() {
  if (std::optional<Batch> slice = output_.Next()) return slice;
  std::vector<Batch> joined;
  for (size_t rows = 0, bytes = 0; next_ < pieces_.size(); ++next_) {
    rows += pieces_[next_].rows();
    bytes += pieces_[next_].memory_bytes();
    if (!joined.empty() && (rows > kBatchRows || bytes > kMostJoinedBytes)) break;
    joined.push_back(pieces_[next_].Take());
  }
  if (joined.empty()) return std::nullopt;
  output_.Reset(joined.size() == 1 ? std::move(joined[0]) : Concatenate(types_, joined));
  return output_.Next();
}

}  // namespace threescore
