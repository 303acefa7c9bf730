#include "engine/execution/executor.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "engine/execution/compiler.h"

namespace threescore {
namespace {

// However few its rows, a batch may keep the strings of a full one alive.
constexpr size_t kMaxWaitingBatches = 64;

// The rows that wait for the client.
class ResultQueue final : public Sink {
 public:
  explicit ResultQueue(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  void Consume(Batch batch, size_t /*driver*/, const DriverState& /*state*/) override {
    batch.Materialize();
    const size_t bytes = std::max(batch.MemoryBytes(), limit_bytes_ / kMaxWaitingBatches + 1);
    const std::scoped_lock lock(mutex_);
    batches_.emplace_back(std::move(batch), bytes);
    bytes_ += bytes;
  }

  Room HasRoom(const Waker& waker) override {
    if (!Full()) return Room::kAvailable;
    const std::scoped_lock lock(mutex_);
    if (!Full()) return Room::kAvailable;
    waiting_.push_back(waker);
    return Room::kWait;
  }

  void End() { ended_ = true; }
  bool Readable() const { return ended_ || bytes_ > 0; }

  // Requires Readable().
  std::optional<Batch> Pop() {
    const std::scoped_lock lock(mutex_);
    if (batches_.empty()) return std::nullopt;
    auto [batch, bytes] = std::move(batches_.front());
    batches_.pop_front();
    bytes_ -= bytes;
    if (bytes_ <= limit_bytes_ / 2) {
      for (const Waker& wake : std::exchange(waiting_, {})) wake();
    }
    return batch;
  }

 private:
  bool Full() const { return bytes_ > limit_bytes_; }

  size_t limit_bytes_;
  std::mutex mutex_;
  std::deque<std::pair<Batch, size_t>> batches_;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<bool> ended_ = false;
  std::vector<Waker> waiting_;
};

}  // namespace

struct Execution::State {
  State(const Cluster& cluster, StatementContext statement)
      : cluster(cluster),
        statement(std::move(statement)),
        memory(&cluster.memory),
        written(cluster.storage),
        result(std::make_shared<ResultQueue>(cluster.buffer_bytes)),
        runner(cluster.pool, this->statement.cancellation) {}

  void AddNode(Query query, NodeId node, std::vector<Fragment>& fragments) {
    NodeContext context{cluster, statement, runner, memory, statement.environment, node};
    if (!transports.empty()) {
      context.transport = transports[node].get();
      if (node != context.control_node()) context.environment.session = nullptr;
    }
    NodeCompiler& compiler = compilers.emplace_back(queries.emplace_back(std::move(query)),
                                                    std::move(context), counters, written);
    std::ranges::move(compiler.Compile(result, [this] { result->End(); }),
                      std::back_inserter(fragments));
  }

  Cluster cluster;
  StatementContext statement;
  MemoryAccount memory;
  WrittenFiles written;
  std::shared_ptr<ResultQueue> result;
  std::deque<PlanCounters> counters;
  std::vector<std::unique_ptr<Transport>> transports;
  std::deque<Query> queries;  // Each node's copy.
  std::deque<NodeCompiler> compilers;
  FragmentRunner runner;  // Last, so that its tasks end before what they use.
};

Execution::Execution(Query physical, const Cluster& cluster, const StatementContext& statement)
    : state_(std::make_unique<State>(cluster, statement)) {
  std::vector<Fragment> fragments;
  if (cluster.nodes == 1) {
    state_->AddNode(std::move(physical), 0, fragments);
  } else {
    const std::string bytes = SerializeQuery(physical);
    state_->transports = ConnectInProcess(cluster.nodes + 1, cluster.buffer_bytes);
    for (NodeId node = 0; node <= cluster.nodes; ++node)
      state_->AddNode(DeserializeQuery(bytes), node, fragments);
  }
  for (Fragment& fragment : fragments) state_->runner.Start(std::move(fragment));
}

Execution::~Execution() = default;

std::optional<Batch> Execution::Next() {
  state_->runner.WorkUntil([this] { return state_->result->Readable(); });
  std::optional<Batch> batch = state_->result->Pop();
  if (!batch) {
    // After a LIMIT, other nodes may still be busy.
    state_->runner.Stop();
    state_->written.HandOver();
  }
  return batch;
}

std::vector<NodeCounts> Execution::Counts() const {
  std::vector<NodeCounts> counts;
  for (const PlanCounters& counters : state_->counters)
    counts.push_back({counters.rows, counters.moved_bytes});
  return counts;
}

}  // namespace threescore
