// Sorts rows into parts on disk, and reads a part again. Each part keeps the order of its rows.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/execution/operator.h"
#include "engine/movement/routing.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/held_rows.h"

namespace threescore {

// Gives each row a number below kDistributions. Fewer parts each take a range of the numbers.
using Router = std::function<void(const Batch&, std::span<uint8_t>)>;

Router RouteByDistribution(std::vector<size_t> keys, std::vector<Type> key_types);
// Cuts each distribution into kSlivers parts, and so gives numbers below kSlivers * kDistributions.
inline constexpr size_t kSlivers = 4;
Router RouteBySliver(std::vector<size_t> keys, std::vector<Type> key_types);
// Equal keys get equal numbers, which tell nothing of their distribution or of another level's.
Router RouteByHash(std::vector<size_t> keys, std::vector<Type> key_types, size_t level);

// Joins the batches, and sorts their rows into parts.
PartitionedBatch Route(std::span<const Type> types, std::vector<Batch> batches,
                       const Router& router, size_t parts);

using RowPart = std::vector<HeldBatch>;

size_t RowsIn(std::span<const HeldBatch> batches);
size_t BytesIn(std::span<const HeldBatch> batches);

// Gathers enough rows that each part's piece of them is worth a write. Not thread safe.
class PartWriter {
 public:
  // `router` may be null.
  PartWriter(std::vector<Type> types, Router router, size_t parts, const NodeContext& context);

  // `part` counts only if there is no router.
  void Add(Batch batch, size_t part = 0);
  // Call it once, at the end.
  std::vector<RowPart> Finish();

 private:
  void Gather(Batch batch, size_t part);
  void Flush();
  void Write(const Batch& rows, size_t part);

  std::vector<Type> types_;
  Router router_;
  std::vector<RowPart> parts_;
  size_t most_pending_bytes_;
  std::shared_ptr<ScratchFile> file_;
  std::vector<Batch> pending_;
  size_t pending_rows_ = 0, pending_bytes_ = 0, pending_part_ = 0;
  MemoryReservation memory_;
};

// Reads pieces in order, joining small ones and cutting large ones.
class PartReader {
 public:
  // `types` must outlive it.
  PartReader(std::span<const Type> types, RowPart pieces)
      : types_(types), pieces_(std::move(pieces)) {}

  // From one to kBatchRows rows, or nullopt at the end.
  std::optional<Batch> Next();

 private:
  std::span<const Type> types_;
  RowPart pieces_;
  size_t next_ = 0;
  BatchSlicer output_;
};

}  // namespace threescore
