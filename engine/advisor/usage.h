// What a workload does with each table and column. All counts are runs of queries.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/advisor/replay.h"

namespace threescore::advisor {

struct TableColumn {
  auto operator<=>(const TableColumn&) const = default;

  size_t table = 0;  // Its place among the advised tables.
  FieldId field = 0;
};

struct ColumnUsage {
  double keyed() const { return joined + grouped; }

  double joined = 0, grouped = 0, filtered = 0;
  double keyed_without_filter = 0;
  std::set<TableColumn> partners;  // Those of other tables that it is joined with.
};

struct TableUsage {
  double reads = 0;
  double reads_by_writes = 0;
  std::map<FieldId, ColumnUsage> columns;
};

std::vector<TableUsage> MeasureUsage(const Replay& replay, size_t tables);

}  // namespace threescore::advisor
