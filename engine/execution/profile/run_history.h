// A compute node keeps the counts of its latest runs, and sends them only when a monitoring view
// asks. So monitoring adds no message to a query.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "engine/execution/profile/run_profile.h"

namespace threescore {

class Dispatcher;

// Thread safe.
class RunHistory {
 public:
  void Add(WorkId work, std::shared_ptr<const RunProfile> profile);
  // The answer to kReport. It leaves out the works that are forgotten.
  std::string Report(NodeKey self, const std::vector<WorkId>& works) const;

 private:
  mutable std::mutex mutex_;
  std::map<WorkId, std::shared_ptr<const RunProfile>> profiles_;
  size_t steps_ = 0;
};

using RemoteCounts = std::map<std::pair<WorkId, NodeKey>, std::vector<StepCounts>>;

// Asks the compute nodes of these runs that are still there. It wakes no paused pool.
RemoteCounts FetchCounts(Dispatcher& dispatcher, const std::vector<const RunHandle*>& runs);

}  // namespace threescore
