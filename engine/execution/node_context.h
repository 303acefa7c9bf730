#pragma once

#include <map>
#include <memory>

#include "engine/execution/executor.h"
#include "engine/execution/fragment.h"

namespace threescore {

class JoinFilter;

// One node's part in one query: what its operators need. It outlives them.
struct NodeContext {
  size_t threads() const { return runner.threads(); }
  NodeId control_node() const { return cluster.nodes; }
  // Null unless its join has been built on this node.
  const JoinFilter* FindJoinFilter(const JoinFilterUse& use) const {
    const auto filter = join_filters.find(use.filter);
    return filter != join_filters.end() ? filter->second.get() : nullptr;
  }

  const Cluster& cluster;
  const StatementContext& statement;
  const FragmentRunner& runner;
  MemoryAccount& memory;
  Environment environment;
  NodeId node = 0;
  Transport* transport = nullptr;  // Null if this is the only node.
  // By JoinKey::filter. An entry is made while compiling, and set when its join is built.
  std::map<uint32_t, std::shared_ptr<const JoinFilter>> join_filters;
};

}  // namespace threescore
