#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/worker_pool.h"
#include "engine/storage/staged_rows.h"

namespace threescore {

struct BuiltFile {
  std::vector<std::string> pieces;
  // If the table has an order: where each row went, from the place that it would have without one.
  std::vector<uint32_t> places;
};

// Sorts the rows of one partition by distribution and by the table's order, and encodes them.
// `file.distribution_rows` says how many go to each; unless the table is hashed, they go in their
// order. Fills in the file's sizes and partition keys.
// With a pool the columns and blocks are encoded in parallel, so it is then not for use in a job.
BuiltFile BuildFile(const TableShape& shape, std::vector<StagedRows> parts, DataFile& file,
                    WorkerPool* pool);

}  // namespace threescore
