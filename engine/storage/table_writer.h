#pragma once

#include <memory>

#include "engine/base/worker_pool.h"
#include "engine/storage/file_store.h"
#include "engine/storage/round_robin.h"
#include "engine/storage/storage.h"

namespace threescore {

// The writer behind Storage::NewWriter. `store` and `dealer` must outlive it.
std::unique_ptr<TableWriter> MakeTableWriter(FileStore& store, RoundRobinDealer& dealer,
                                             std::shared_ptr<const TableVersion> table,
                                             size_t inline_bytes, MemoryAccount& memory,
                                             WorkerPool* pool, const Cancellation* cancellation);

}  // namespace threescore
