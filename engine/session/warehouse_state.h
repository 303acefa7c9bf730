#pragma once

#include <optional>
#include <thread>

#include "engine/catalog/catalog_store.h"
#include "engine/catalog/compactor.h"
#include "engine/commands/session_directory.h"
#include "engine/execution/executor.h"
#include "engine/execution/remote/dispatcher.h"
#include "engine/monitoring/monitor.h"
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
  Monitor monitor;
  std::function<void(const FinishedRequest&)> on_request_end;
  SessionDirectory sessions;
  std::optional<Compactor> compactor;
  std::jthread restore_schedule;
};

}  // namespace threescore
