// Recommends a distribution for each table, by planning a recorded workload again under candidates.
// docs/advisor.md gives the rules.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/monitoring/workload.h"
#include "engine/plan/plan.h"
#include "engine/storage/storage.h"

namespace threescore {

struct DistributionChoice {
  static DistributionChoice Of(const TableShape& table) {
    return {table.distribution, table.hash_keys};
  }
  bool operator==(const DistributionChoice&) const = default;

  DistributionKind kind = DistributionKind::kRoundRobin;
  std::vector<FieldId> keys;
};

struct AdvisedTable {
  std::shared_ptr<const TableVersion> version;
  TableChanges changes;
  uint64_t truncations = 0;
  bool is_heap = false;
};

struct ReplayedQuery {
  Query logical;
  std::vector<Value> parameters;
  double runs = 1;
  bool writes = false;
};

struct AdvisorContext {
  size_t nodes = 2;  // At least two.
  uint64_t replicate_limit_bytes = 0;
  Storage& storage;
  const Environment& environment;
  const Cancellation& cancellation;
  std::function<double(Oid table)> system_rows;
};

struct Advice {
  DistributionChoice recommended;
  std::string reason;
  // Over the whole workload, if all the other advice is taken too.
  double saved_bytes = 0;
  double skew_percent = 0;
};

// One for each table. The queries may read other tables too, which stay as they are.
std::vector<Advice> Advise(const std::vector<AdvisedTable>& tables,
                           std::vector<ReplayedQuery> queries, const AdvisorContext& context);

}  // namespace threescore
