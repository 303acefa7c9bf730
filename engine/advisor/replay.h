// Plans a workload as if its tables had other distributions.
#pragma once

#include <map>
#include <vector>

#include "engine/advisor/advisor.h"
#include "engine/planner/planner.h"

namespace threescore::advisor {

// A distribution for each advised table.
using Design = std::vector<DistributionChoice>;

class Replay {
 public:
  struct Burden {
    // Reading a replicated table on every node is cheaper than moving it, but not free.
    double cost() const { return moved_bytes + repeated_bytes / 2; }

    double moved_bytes = 0, repeated_bytes = 0;
  };

  // Leaves out the queries that cannot be planned, and of very many keeps the costliest.
  Replay(const std::vector<AdvisedTable>& tables, std::vector<ReplayedQuery> queries,
         const AdvisorContext& context);

  // Each query, with its plan for the tables as they are.
  void ForEachQuery(const std::function<void(const ReplayedQuery&, const Query&)>& visit) const;
  // Of the queries that read any of `tables`. A query is planned once for each design of its own.
  Burden BurdenOf(const Design& design, std::span<const size_t> tables);
  // Nullopt if the table is not advised on.
  std::optional<size_t> IndexOf(const Scan& scan) const;

 private:
  struct Entry {
    ReplayedQuery query;
    std::vector<size_t> tables;  // Sorted.
    WeighedPlan as_it_is;
    std::map<std::vector<const TableVersion*>, Burden> burdens;
  };

  const std::shared_ptr<const TableVersion>& Variant(size_t table,
                                                     const DistributionChoice& choice);
  PlanPtr Substitute(const PlanPtr& plan, const Design& design);
  WeighedPlan PlanOf(const ReplayedQuery& query, const Query& logical);
  Burden BurdenOf(Entry& entry, const Design& design);

  const AdvisorContext& context_;
  std::map<Oid, size_t> indexes_;
  // By table. The first is the real one.
  std::vector<std::vector<std::shared_ptr<const TableVersion>>> variants_;
  std::map<Oid, std::shared_ptr<const TableStatistics>> statistics_;
  std::vector<Entry> entries_;
};

}  // namespace threescore::advisor
