#include "engine/execution/scan/top_cutoff.h"

#include <algorithm>

#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Whether each row that the step gives comes from one row of its first input, and nothing else
// depends on that row.
bool IsRowWise(const Plan& plan, bool alone) {
  if (const auto* filter = plan.As<Filter>()) return !IsVolatile(*filter->predicate);
  if (const auto* project = plan.As<Project>()) {
    return std::ranges::none_of(project->exprs, [](const ExprPtr& e) { return IsVolatile(*e); });
  }
  if (const auto* join = plan.As<Join>()) return !TracksRightRows(join->kind);
  return alone && plan.As<Move>() != nullptr;
}

}  // namespace

const Plan* TopCutoff::ScanBelow(const Plan& sort, bool alone) {
  const Sort& step = *sort.As<Sort>();
  if (!step.limit || step.keys.empty()) return nullptr;
  const Plan* below = sort.inputs[0].get();
  while (IsRowWise(*below, alone)) below = below->inputs[0].get();
  const Scan* scan = below->As<Scan>();
  if (scan == nullptr) return nullptr;
  const auto key = std::ranges::find(scan->columns, step.keys[0].column, &Column::id);
  const bool has_bounds =
      key != scan->columns.end() && scan->fields[key - scan->columns.begin()] != kRowIdField &&
      key->type.representation() == Representation::kInteger && OrdersAsHeld(key->type);
  return has_bounds ? below : nullptr;
}

std::vector<int64_t> TopCutoff::EarliestRanks(const ColumnFile& file, const Field& field) const {
  const ZoneMap& map = file.zone_map(field);
  const Vector bounds = ConvertWidth(Expand(key_.descending ? map.max : map.min), Layout::kInt64);
  std::vector<int64_t> ranks(file.zones().size());
  for (size_t i = 0; i < ranks.size(); ++i) {
    ranks[i] = bounds.IsNull(i) ? INT64_MIN : RankOf(bounds.values<int64_t>()[i]);
    if (map.null_counts[i] > 0) ranks[i] = std::min(ranks[i], NullRank());
  }
  return ranks;
}

void TopCutoff::Tighten(const Value& last) {
  const int64_t rank = last.is_null() ? NullRank() : RankOf(last.integer());
  int64_t known = last_rank_.load();
  while (rank < known && !last_rank_.compare_exchange_weak(known, rank)) {
  }
}

}  // namespace threescore
