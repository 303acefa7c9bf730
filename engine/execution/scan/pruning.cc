#include "engine/execution/scan/pruning.h"

#include <algorithm>

#include "engine/execution/join/join_filter.h"
#include "engine/execution/stream.h"
#include "engine/vector/booleans.h"
#include "engine/vector/distribution_hash.h"

namespace threescore {
namespace {

std::vector<ColumnRange> JoinRanges(const Scan& scan, const ScanHints& hints,
                                    const NodeContext& context) {
  std::vector<ColumnRange> ranges(hints.ranges.begin(), hints.ranges.end());
  for (const JoinFilterUse& use : scan.join_filters) {
    const JoinFilter* filter = context.FindJoinFilter(use);
    if (filter != nullptr) ranges.push_back({use.column, filter->range()});
  }
  return ranges;
}

Vector ZoneFlags(size_t zones, const auto& test) {
  const Mask flags = AllocateArray<uint8_t>(zones);
  for (size_t i = 0; i < zones; ++i) flags.get()[i] = test(i);
  return BoolsFromMask(flags, zones);
}

}  // namespace

std::optional<size_t> OnlyDistribution(const Scan& scan) {
  const TableShape& shape = scan.table->shape;
  if (shape.distribution != DistributionKind::kHash) return std::nullopt;
  const std::vector<ExprPtr> terms = Conjuncts(scan.filter);
  std::vector<Type> types;
  std::vector<Vector> keys;
  for (const FieldId key : shape.hash_keys) {
    const auto term = std::ranges::find_if(terms, [&](const ExprPtr& candidate) {
      const auto comparison = AsColumnComparison(*candidate);
      return comparison && comparison->op == CompareOp::kEqual &&
             scan.fields[PositionIn(scan.columns, comparison->column.column)] == key;
    });
    if (term == terms.end()) return std::nullopt;
    const Expr& constant = *AsColumnComparison(**term)->constant;
    types.push_back(constant.type);
    keys.push_back(Vector::Constant(constant.type, constant.value, 1));
  }
  uint8_t distribution = 0;
  ComputeDistributions(types, keys, {&distribution, 1});
  return distribution;
}

ZonePruner::ZonePruner(const Scan& scan, const ScanHints& hints, const NodeContext& context)
    : scan_(scan),
      hints_(hints),
      context_(context),
      join_ranges_(JoinRanges(scan, hints, context)),
      only_distribution_(OnlyDistribution(scan)) {}

std::vector<uint8_t> ZonePruner::FilesToRead() const {
  return FilesThatMayMatch(scan_, join_ranges_, context_.environment);
}

std::vector<size_t> ZonePruner::ZonesOfExtremes(const ColumnFile& file) const {
  const std::vector<size_t> own = OwnZones(file);
  std::vector<size_t> kept;
  for (const auto [column, least] : hints_.extremes) {
    const Field& field =
        scan_.table->shape.FieldById(scan_.fields[PositionIn(scan_.columns, column)]);
    const ZoneMap& map = file.zone_map(field);
    Value best;
    size_t best_zone = 0;
    for (const size_t zone : own) {
      Value bound = (least ? map.min : map.max).ValueAt(field.type, zone);
      if (bound.is_null()) continue;
      if (!best.is_null() && CompareValues(field.type, bound, best) * (least ? -1 : 1) <= 0)
        continue;
      best = std::move(bound);
      best_zone = zone;
    }
    if (!best.is_null() && std::ranges::count(kept, best_zone) == 0) kept.push_back(best_zone);
  }
  std::ranges::sort(kept);
  return kept;
}

std::vector<size_t> ZonePruner::ZonesToRead(const ColumnFile& file, bool has_deleted_rows) {
  if (!hints_.extremes.empty() && !has_deleted_rows) return ZonesOfExtremes(file);
  const std::span<const Zone> zones = file.zones();
  if (!zone_filter_)
    zone_filter_.emplace(scan_, BoundsFilter::Bounds::kOfZones, join_ranges_, context_.environment);
  Batch bounds(zones.size());
  for (const FieldId field : zone_filter_->fields()) {
    const ZoneMap& map = file.zone_map(scan_.table->shape.FieldById(field));
    bounds.AddColumn(map.min);
    bounds.AddColumn(map.max);
    bounds.AddColumn(
        ZoneFlags(zones.size(), [&](size_t i) { return map.null_counts[i] < zones[i].rows; }));
    bounds.AddColumn(ZoneFlags(zones.size(), [&](size_t i) { return map.null_counts[i] > 0; }));
  }
  const std::vector<uint8_t> may_match = zone_filter_->MayMatch(bounds);
  std::vector<size_t> kept = OwnZones(file);
  std::erase_if(kept, [&](size_t zone) { return may_match[zone] == 0; });
  return kept;
}

std::vector<size_t> ZonePruner::OwnZones(const ColumnFile& file) const {
  const std::span<const Zone> zones = file.zones();
  const bool replicated = scan_.table->shape.distribution == DistributionKind::kReplicate;
  std::vector<size_t> kept;
  kept.reserve(zones.size());
  for (size_t i = 0; i < zones.size(); ++i) {
    const size_t distribution = zones[i].distribution;
    if (!replicated && NodeOfDistribution(distribution, context_.nodes) != context_.node) continue;
    if (only_distribution_.value_or(distribution) == distribution) kept.push_back(i);
  }
  return kept;
}

}  // namespace threescore
