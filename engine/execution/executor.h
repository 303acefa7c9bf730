#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/base/memory.h"
#include "engine/base/worker_pool.h"
#include "engine/plan/plan.h"
#include "engine/storage/storage.h"

namespace threescore {

// What queries run on. Everything here must outlive them.
struct Cluster {
  WorkerPool& pool;
  Storage& storage;
  MemoryAccount& memory;
  // Compute nodes in this process. One is the control node too, and its moves are hand-overs; more
  // each get the plan as bytes, and exchange rows through a Transport.
  size_t nodes = 1;
  // How many bytes a move or a result may hold for a reader that is behind. It always takes a
  // batch.
  size_t buffer_bytes = size_t{4} << 20;
};

// The statement that a query runs for. The references must outlive the Execution.
struct StatementContext {
  const Environment& environment;
  const Cancellation& cancellation;
  // All rows and columns of a system table. Called while the Execution is being constructed.
  std::function<Batch(Oid)> read_system_table;
};

// One run of a physical plan, pulled by one thread. It runs ahead of its reader only as far as the
// buffers allow. Destroying it stops it, and waits for its jobs.
class Execution {
 public:
  Execution(Query physical, const Cluster& cluster, const StatementContext& statement);
  ~Execution();

  // The next rows, never none, as the columns of Query::result; nullopt at the end. Throws the
  // query's first error. The calling thread works on the query meanwhile.
  std::optional<Batch> Next();

  // For EXPLAIN ANALYZE, after the end.
  std::vector<NodeCounts> Counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore
