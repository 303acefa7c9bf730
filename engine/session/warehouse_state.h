#pragma once

#include <optional>
#include <thread>

#include "engine/catalog/catalog_store.h"
#include "engine/catalog/compactor.h"
#include "engine/commands/session_directory.h"
#include "engine/execution/executor.h"
#include "engine/execution/remote/dispatcher.h"
#include "engine/session/warehouse.h"

namespace threescore {

// What all sessions share.
struct Warehouse::State {
  explicit State(const WarehouseOptions& options);

  MemoryAccount memory;
  CatalogStore store;
  WorkerPool pool;
  std::shared_ptr<ComputePool> compute;
  Dispatcher dispatcher;
  Cluster cluster;
  SessionDirectory sessions;
  std::optional<Compactor> compactor;
  std::jthread restore_schedule;
};

}  // namespace threescore
