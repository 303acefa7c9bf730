// How a query gets to the compute nodes.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/pool.h"
#include "engine/execution/remote/node_work.h"

namespace threescore {

// Those of the pool's nodes that the plan needs. One node can do for a whole pool, since it then
// owns all distributions: the one that has the hash key of every scan, or any, chosen by `turn`, if
// all tables are replicated. None are needed if no table is read.
std::vector<NodeKey> NodesNeeded(const Query& query, const NodeSet& pool, size_t turn);

// The body of kStartQuery, and what a compute node makes of it.
std::string DescribeQuery(const Query& query, const Environment& environment);
std::unique_ptr<NodeWork> StartQueryWork(std::string_view description, const WorkContext& context);

// Adds a node's report of its finished part to `total`.
void AddReportedCounts(std::string_view report, std::vector<NodeCounts>& total);

}  // namespace threescore
