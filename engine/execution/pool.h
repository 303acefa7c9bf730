#pragma once

#include <memory>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/movement/network.h"

namespace threescore {

// The compute nodes of one statement, in the order of their distributions. With none, the control
// node does all the work.
struct NodeSet {
  std::vector<NodeKey> nodes;
};

// The compute nodes, as the control node sees them. Thread safe.
class ComputePool {
 public:
  virtual ~ComputePool() = default;

  // From now on the control node's messages go to `handler`. The warehouse calls this as it opens,
  // and with null as it closes, after which the former handler gets no call.
  virtual void Attach(MessageHandler* handler) = 0;
  virtual Network& network() = 0;

  // How many nodes to plan for: at least 1. A plan runs on any number. Cheap.
  virtual size_t node_count() const = 0;
  // Asked for by every statement that reads or writes a user's table; cheap while the pool serves.
  // Scaling and pausing leave these nodes running until the last copy of the pointer is gone.
  // `failed`, unless null, is a set in which a link was lost: the call then waits for another. It
  // may also wait for the pool to resume, and throws if the pool is paused.
  virtual std::shared_ptr<const NodeSet> Acquire(const Cancellation& cancellation,
                                                 const NodeSet* failed) = 0;
};

}  // namespace threescore
