#include "engine/execution/query_part.h"

namespace threescore {

QueryPart::QueryPart(const Cluster& cluster, StatementContext statement,
                     std::function<void(const SqlError&)> on_failure)
    : cluster_(cluster),
      statement_(std::move(statement)),
      memory_(&cluster.memory),
      runner_(cluster.pool, statement_.cancellation, std::move(on_failure)) {}

void QueryPart::Start(Query query, Transport* transport, const std::shared_ptr<Sink>& result,
                      const std::function<void()>& finish) {
  query_ = std::move(query);
  NodeContext context{cluster_, statement_, runner_, memory_, statement_.environment};
  if (transport != nullptr) {
    context.node = transport->self();
    context.nodes = transport->compute_nodes();
    context.transport = transport;
  }
  compiler_.emplace(query_, std::move(context), counters_);
  for (Fragment& fragment : compiler_->Compile(result, finish)) runner_.Start(std::move(fragment));
}

std::vector<NodeCounts> QueryPart::Finish() {
  runner_.Stop();
  std::vector<NodeCounts> counts;
  counts.reserve(counters_.size());
  for (const PlanCounters& counters : counters_) {
    counts.push_back({counters.rows, counters.moved_bytes});
  }
  return counts;
}

}  // namespace threescore
