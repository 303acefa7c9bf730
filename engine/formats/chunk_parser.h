// Turns one chunk of a load into rows for the table's writer. Chunks are parsed in parallel.
#pragma once

#include <optional>
#include <vector>

#include "engine/formats/copy_options.h"
#include "engine/formats/record_format.h"
#include "engine/formats/row_rules.h"
#include "engine/storage/staged_rows.h"

namespace threescore {

struct ParsedChunk {
  std::vector<StagedRows> rows;
  uint64_t lines = 0;
  bool ends_data = false;
  std::optional<Records::Fault> fault;  // The one that reading row by row would meet first.
};

// The rows are charged to `memory`.
ParsedChunk ParseChunk(const Records& records, const CopyOptions& options, const TableShape& shape,
                       const RowRules& rules, MemoryReservation& memory);

}  // namespace threescore
