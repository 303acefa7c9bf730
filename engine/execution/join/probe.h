#pragma once

#include <memory>
#include <vector>

#include "engine/execution/join/pair_search.h"
#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// What the drivers that probe one join share.
struct BuiltJoin {
  const Join& join;
  std::vector<Column> probe_columns, build_columns;
  std::vector<size_t> probe_keys;
  // One, or one per distribution; null where another node has the distribution or it has no rows.
  std::vector<std::unique_ptr<JoinTable>> tables;
  std::vector<std::unique_ptr<RangeIndex>> indexes;  // By table; null where none is of use.
  size_t build_rows = 0;
};

bool KeepsUnmatchedProbeRows(JoinKind kind);
// Columns of NULLs.
Batch NullColumns(std::span<const Column> columns, size_t rows);

// Outputs the probe columns, then the build columns or the mark if the kind has them.
std::unique_ptr<Operator> MakeProbe(std::shared_ptr<BuiltJoin> built, const DriverState& driver,
                                    const Environment& environment);

}  // namespace threescore
