// Checks that keys are unique, by comparing the files' indexes. Only rows whose hashes are equal
// are read. A few new rows cost a search in each file; many cost one pass over its index.
#pragma once

#include <optional>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/base/worker_pool.h"
#include "engine/storage/key_index.h"
#include "engine/storage/storage.h"

namespace threescore {

struct DuplicateKey {
  std::vector<Value> key;  // As the later row has it.
  bool both_new = false;
};

// Both lists are of the table's files. The rows of `old_files` are not compared with each other.
struct DuplicateSearch {
  const TableVersion& table;
  const FileList& new_files;
  const FileList& old_files;
  const KeyDefinition& key;
};

// A key that a live row of the new files shares with another live row. Not for use in a job.
std::optional<DuplicateKey> FindDuplicate(const DuplicateSearch& search, Storage& storage,
                                          WorkerPool& pool, MemoryAccount& memory,
                                          const Cancellation& cancellation);

}  // namespace threescore
