#pragma once

#include <optional>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/plan/plan.h"
#include "engine/storage/key_index.h"

namespace threescore {

// A join gives its keys to a KeyLookup only if it has at most this many rows.
inline constexpr size_t kMostLookupKeys = 65536;

// Carries out a scan's KeyLookup, if it has one. Requires that the lookup's join is built.
class KeySearch {
 public:
  KeySearch(const Scan& scan, const NodeContext& context);

  // The live rows of the file that may match, in order. Nullopt if it is to be scanned:
  // it has no such index, or they are so many that this is quicker.
  std::optional<std::vector<uint32_t>> RowsIn(const ColumnFile& file, uint64_t file_rows,
                                              const RowSet* deleted) const;

 private:
  KeyDefinition key_;
  std::optional<SoughtHashes> sought_;
};

}  // namespace threescore
