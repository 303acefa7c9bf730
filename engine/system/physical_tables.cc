#include "engine/system/physical_tables.h"

#include "engine/catalog/rights.h"
#include "engine/execution/pool_control.h"
#include "engine/storage/partitioning.h"
#include "engine/types/identifier.h"

namespace threescore {

DistributionNodes NodesOfDistributions(const ComputePool& pool) {
  const PoolStatus status = StatusOf(pool);
  DistributionNodes nodes;
  for (size_t i = 0; i < kDistributions; ++i) {
    nodes[i] = status.serving.empty()
                   ? status.control.key
                   : status.serving[NodeOfDistribution(i, status.serving.size())].key;
  }
  return nodes;
}

size_t PhysicalTableCount(const TableShape& table) {
  return table.distribution == DistributionKind::kReplicate ? 1 : kDistributions;
}

void ForEachPartition(const TableVersion& table,
                      const std::function<void(int64_t number, const DistributionSpace&)>& visit) {
  int64_t number = 0;
  for (const FileList& files : FilesByPartition(table)) visit(++number, SpaceOf(table, files));
}

int64_t PagesOf(const Space& space) {
  constexpr int64_t kPageBytes = 8192;
  return (space.bytes + kPageBytes - 1) / kPageBytes;
}

std::string DistributionClause(const TableShape& table, DistributionKind kind,
                               std::span<const FieldId> keys) {
  if (kind != DistributionKind::kHash)
    return kind == DistributionKind::kReplicate ? "REPLICATE" : "ROUND_ROBIN";
  std::string names;
  for (const FieldId key : keys)
    names += (names.empty() ? "" : ", ") + QuoteIdentifier(table.FieldById(key).name);
  return fmt::format("HASH ({})", names);
}

int ClusteredIndexId(const TableShape& table) {
  return DesignOf(table).storage == StorageKind::kHeap ? 0 : 1;
}

bool MaySeeSizes(const Relation& table, const Rights& rights) {
  return rights.HasPrivilegesOf(kReadAllStatsRole) || rights.ReadsEveryRow(table);
}

}  // namespace threescore
