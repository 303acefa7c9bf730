#include "engine/execution/join/built_join.h"

#include <algorithm>
#include <utility>

#include "engine/execution/join/pair_search.h"
#include "engine/execution/row_buffer.h"

namespace threescore {
namespace {

constexpr size_t kRowListBytes = 8, kKeyIndexBytes = 24, kKeyWordBytes = 8, kInternedKeyBytes = 56;
// About what a RangeIndex takes while it is sorted.
constexpr size_t kIndexingBytesPerRow = 64;

// An index costs each row as much as trying a dozen pairs, which a few larger keys do not repay.
bool HasManyPairs(const JoinTable& table) {
  const size_t most = table.most_rows_per_key();
  return most > 4 * kFewRowsPerKey ||
         (most > kFewRowsPerKey && 2 * table.rows().rows() > kFewRowsPerKey * table.key_count());
}

}  // namespace

size_t JoinShape::TableBytesFor(size_t rows, size_t row_bytes) const {
  const size_t interned = std::ranges::count_if(build_keys, [](const JoinKeyColumn& key) {
    return key.type.representation() > Representation::kNumeric;
  });
  const size_t each = kRowListBytes + (build_keys.empty() ? 0 : kKeyIndexBytes) +
                      build_keys.size() * kKeyWordBytes + interned * kInternedKeyBytes +
                      (join.bounds.empty() ? 0 : kIndexingBytesPerRow);
  return rows * each + (interned > 0 ? row_bytes : 0);
}

void BuiltJoin::BuildTable(size_t slot, std::vector<Batch> rows, MemoryReservation& memory,
                           const NodeContext& context) {
  if (rows.empty()) return;
  Batch joined = ConcatenateIfRoom(build_types, std::exchange(rows, {}), context.memory);
  auto& table = tables[slot];
  // The tables of distributions or of spilled parts are built side by side already.
  WorkerPool* pool =
      is_whole && tables.size() == 1 && join.bounds.empty() ? &context.cluster.pool : nullptr;
  table = std::make_unique<JoinTable>(std::move(joined), build_keys, pool, [&](size_t bytes) {
    context.runner.CheckRunning();
    if (bytes > memory.bytes()) memory.Resize(bytes);
  });
  if (TracksRightRows(join.kind)) table->TrackMatches();
  auto& index = indexes[slot];
  if (!join.bounds.empty() && HasManyPairs(*table)) {
    memory.Resize(table->MemoryBytes() + table->rows().rows() * kIndexingBytesPerRow);
    index = TryToIndex(*table, join.bounds, IdsOf(build_columns), context.environment,
                       [&] { context.runner.CheckRunning(); });
  }
  memory.Resize(table->MemoryBytes() + (index ? index->MemoryBytes() : 0));
}

}  // namespace threescore
