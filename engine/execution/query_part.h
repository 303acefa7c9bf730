#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/execution/compiler.h"

namespace threescore {

// What one node runs of one query. Destroying it stops it, and waits for its jobs.
class QueryPart {
 public:
  // The query must outlive it, and `steps` are the query's. `on_failure`, if set, is told of the
  // first error that a task throws.
  QueryPart(const Query& query, PlanSteps steps, const Cluster& cluster, StatementContext statement,
            std::function<void(const SqlError&)> on_failure = nullptr);
  ~QueryPart();

  // With no transport, this node runs the whole plan. The control node puts the query's rows in
  // `result` and then calls `finish`. The transport must be shut before this part is stopped.
  void Start(Transport* transport, const std::shared_ptr<Sink>& result = nullptr,
             const std::function<void()>& finish = nullptr);

  FragmentRunner& runner() { return runner_; }
  const std::shared_ptr<RunProfile>& profile() const { return profile_; }
  // Stops the tasks, and returns what they counted.
  std::vector<NodeCounts> Finish();

 private:
  const Query& query_;
  const Cluster& cluster_;
  StatementContext statement_;
  MemoryAccount memory_;
  std::shared_ptr<RunProfile> profile_;
  std::optional<NodeCompiler> compiler_;
  FragmentRunner runner_;  // Last, so that its tasks end before what they use.
};

}  // namespace threescore
