#include "engine/execution/scan/scan_hints.h"

#include <algorithm>
#include <utility>

#include "engine/execution/recursion/work_scans.h"
#include "engine/functions/registry.h"
#include "engine/plan/join_laws.h"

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

// Whether the scan's zone maps have the column's least and greatest values, exactly, and the type
// is held in no more general a form than `widest`.
bool HasExactBounds(const Scan& scan, ColumnId id, Representation widest) {
  const auto column = std::ranges::find(scan.columns, id, &Column::id);
  return column != scan.columns.end() &&
         scan.fields[column - scan.columns.begin()] != kRowIdField &&
         column->type.representation() <= widest && OrdersAsHeld(column->type);
}

}  // namespace

const Plan* ScanHinter::ScanOf(const Plan& plan, ColumnId column) const {
  const Plan* below = &plan;
  while (IsRowWise(*below, alone_)) below = below->inputs[0].get();
  const Scan* scan = below->As<Scan>();
  return scan != nullptr && HasExactBounds(*scan, column, Representation::kInteger) ? below
                                                                                    : nullptr;
}

TopCutoff* ScanHinter::AddSort(const Plan& sort) {
  const Sort& step = *sort.As<Sort>();
  if (!step.limit || step.keys.empty()) return nullptr;
  const Plan* scan = ScanOf(*sort.inputs[0], step.keys[0].column);
  if (scan == nullptr) return nullptr;
  std::optional<TopCutoff>& cutoff = hints_[scan].cutoff;
  return cutoff ? &*cutoff : &cutoff.emplace(step.keys[0]);
}

std::vector<BoundRange> ScanHinter::AddJoin(const Plan& join) {
  const Join& step = *join.As<Join>();
  std::vector<BoundRange> found;
  // In a recursion, a scan runs once for all rounds.
  if (step.bounds.empty() || KeepsUnmatchedLeftRows(step.kind) || HasWorkScan(join)) return found;
  for (const JoinBound& bound : step.bounds) {
    const Expr &left = *bound.left, &right = *bound.right;
    if (left.kind != ExprKind::kColumn || right.kind != ExprKind::kColumn) continue;
    const bool held_alike =
        left.type.id == right.type.id || (IsInteger(left.type.id) && IsInteger(right.type.id));
    const Plan* scan = held_alike ? ScanOf(*join.inputs[0], left.column) : nullptr;
    if (scan == nullptr) continue;
    ColumnRange& range = hints_[scan].ranges.emplace_back(ColumnRange{left.column});
    // What bounds the right side from above bounds the left from below.
    found.push_back({right.column, IsUpperBound(bound), &range.range});
  }
  return found;
}

void ScanHinter::AddAggregate(const Plan& aggregate) {
  const Aggregate& step = *aggregate.As<Aggregate>();
  const Plan& input = *aggregate.inputs[0];
  const Scan* scan = input.As<Scan>();
  if (scan == nullptr || !step.keys.empty() || scan->filter || !scan->join_filters.empty()) return;
  std::vector<ScanHints::Extreme> extremes;
  for (const AggregateCall& call : step.calls) {
    const std::string& name = FunctionRegistry::Get().AggregateById(call.function).name;
    if ((name != "min" && name != "max") || call.filter ||
        !HasExactBounds(*scan, call.arguments[0], Representation::kNumeric))
      return;
    extremes.push_back({call.arguments[0], name == "min"});
  }
  hints_[&input].extremes = std::move(extremes);
}

}  // namespace threescore
