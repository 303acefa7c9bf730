#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/execution/join/range_index.h"
#include "engine/execution/node_context.h"

namespace threescore {

// What is known of a join without its tables.
struct JoinShape {
  // About what tables of so many build rows take, beside the rows' own `row_bytes`.
  size_t TableBytesFor(size_t rows, size_t row_bytes) const;

  const Join& join;
  std::vector<Column> probe_columns, build_columns;
  std::vector<Type> build_types;
  std::vector<size_t> probe_keys;
  std::vector<JoinKeyColumn> build_keys;
  // Of all the build rows on this node.
  size_t build_rows = 0;
  bool has_null_key = false;  // Set only for Join::null_aware.
};

// What the drivers that probe one join share; or a part of a join that spilled.
struct BuiltJoin : JoinShape {
  // Sets one of `tables` and `indexes`, and leaves `memory` at what they take without the rows.
  void BuildTable(size_t slot, std::vector<Batch> rows, MemoryReservation& memory,
                  const NodeContext& context);

  // One, or one per distribution; null where another node has the distribution or it has no rows.
  std::vector<std::unique_ptr<JoinTable>> tables;
  std::vector<std::unique_ptr<RangeIndex>> indexes;  // By table; null where none is of use.

  // Probe rows may have to meet their build rows in several turns. If `carry` is set this is not
  // the last, and it gets the rows that are still open, with a boolean column for what is known of
  // each. With `continues`, the probe rows are such.
  std::function<void(Batch)> carry;
  bool continues = false;
  bool is_whole = false;  // Not a part of a join that spilled.
};

}  // namespace threescore
