#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/base/worker_pool.h"
#include "engine/storage/staged_rows.h"

namespace threescore {

// Sorts rows by distribution, encodes them, and returns the pieces of their column file.
// `distribution_rows` says how many go to each; unless the table is hashed, they go in their order.
// With a pool the columns and blocks are encoded in parallel, so it is then not for use in a job.
std::vector<std::string> BuildFile(const TableShape& shape, std::vector<StagedRows> parts,
                                   std::span<const uint32_t> distribution_rows, WorkerPool* pool);

}  // namespace threescore
