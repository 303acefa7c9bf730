// Chooses the files of a table that are worth merging: runs of neighbours within a partition, so
// that rows keep their order. Short of kFull, a row is only rewritten into a file that is larger by
// some factor, or along with dead rows that pay for it, or if the whole run is tiny.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/base/memory.h"
#include "engine/storage/table.h"

namespace threescore {

enum class MergeEffort : uint8_t {
  kBusy,   // While the table keeps changing: only what keeps the number of files down.
  kQuiet,  // Also what makes scans quicker.
  kFull,   // All that fits into one file, and every file with a deleted row.
};

// Runs that do not overlap, each of which fits into one file that is built in `memory`.
std::vector<FileList> ChooseMerges(const TableVersion& table, MergeEffort effort,
                                   const MemoryAccount& memory,
                                   const std::function<bool(const DataFile&)>& must_stay);

}  // namespace threescore
