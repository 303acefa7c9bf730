// Stored tables as Synapse's monitoring shows them: one physical table in each distribution, or
// just one if it is replicated, since its files are kept only once.
#pragma once

#include <array>
#include <functional>

#include "engine/catalog/catalog.h"
#include "engine/storage/table_space.h"

namespace threescore {

class ComputePool;
class Rights;

// The pdw_node_id of each distribution. In a paused pool it is the control node's.
using DistributionNodes = std::array<int64_t, kDistributions>;
DistributionNodes NodesOfDistributions(const ComputePool& pool);

size_t PhysicalTableCount(const TableShape& table);
// Partitions are numbered from 1.
void ForEachPartition(const TableVersion& table,
                      const std::function<void(int64_t number, const DistributionSpace&)>& visit);
int64_t PagesOf(const Space& space);
// As Synapse spells it, such as `HASH (rider_id)`.
std::string DistributionClause(const TableShape& table, DistributionKind kind,
                               std::span<const FieldId> keys);
// 0 for a heap, and otherwise 1.
int ClusteredIndexId(const TableShape& table);

// Whether the user may know how many rows the table has, and where.
bool MaySeeSizes(const Relation& table, const Rights& rights);

}  // namespace threescore
