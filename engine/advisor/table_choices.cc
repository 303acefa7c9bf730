#include "engine/advisor/table_choices.h"

#include <algorithm>

namespace threescore::advisor {
namespace {

using Role = TableChoices::Role;
using Bar = TableChoices::Bar;

// Skew in fewer rows costs nothing that anybody could measure.
constexpr int64_t kRowsWhereSkewMatters = 10'000;
// Every node can read so many rows in no time.
constexpr int64_t kFewRows = 100'000;
// A dimension with more rows, that is also over a tenth of its fact, is worth dividing if it can
// be.
constexpr int64_t kLargeDimensionRows = 1'000'000, kFactRowsPerDimensionRow = 10;

// A table is often changed if it has had so many writes, and one for every so many reads.
constexpr double kFewWrites = 5, kReadsPerWrite = 10;
constexpr size_t kMostKeysTried = 5;

// It is filled only to be read into other tables, or about once for each time that it is read.
bool IsStaging(const AdvisedTable& table, const TableUsage& usage) {
  const auto loads = static_cast<double>(table.changes.appends);
  const bool is_reloaded = table.is_heap || table.truncations > 0;
  if (usage.reads == usage.reads_by_writes && table.changes.rewrites == 0) {
    return is_reloaded || (usage.reads > 0 && usage.reads <= loads);
  }
  return table.truncations > 1 && usage.reads <= 2 * static_cast<double>(table.truncations);
}

Bar BarToReplicating(const AdvisedTable& table, const TableUsage& usage, const Space& size,
                     int64_t partner_rows, const AdvisorContext& context) {
  if (partner_rows <= size.live_rows()) return Bar::kNoLargerPartner;
  if (static_cast<uint64_t>(size.bytes) > context.replicate_limit_bytes) return Bar::kTooLarge;
  const auto writes = static_cast<double>(table.changes.appends + table.changes.rewrites);
  return writes > kFewWrites && writes * kReadsPerWrite > usage.reads ? Bar::kOftenChanged
                                                                      : Bar::kNone;
}

std::optional<size_t> LargestPartner(const TableUsage& usage,
                                     const std::vector<TableChoices>& all) {
  std::optional<size_t> largest;
  for (const auto& [field, use] : usage.columns) {
    for (const TableColumn& partner : use.partners) {
      if (!largest || all[partner.table].size.live_rows() > all[*largest].size.live_rows()) {
        largest = partner.table;
      }
    }
  }
  return largest;
}

void AddChoice(TableChoices& options, const DistributionChoice& choice) {
  if (!options.Allows(choice)) options.choices.push_back(choice);
}

void AddGoodKeys(TableChoices& options, const TableUsage& usage) {
  std::vector<FieldId> good;
  for (const auto& [field, quality] : options.keys) {
    if (quality.fault.empty()) good.push_back(field);
  }
  std::ranges::sort(good, {}, [&](FieldId field) {
    return std::pair(-usage.columns.at(field).keyed(), options.keys.at(field).skew_percent);
  });
  good.resize(std::min(good.size(), kMostKeysTried));
  for (const FieldId field : good) AddChoice(options, {DistributionKind::kHash, {field}});
}

}  // namespace

bool TableChoices::Allows(const DistributionChoice& choice) const {
  return std::ranges::count(choices, choice) > 0;
}

std::vector<TableChoices> ListChoices(const std::vector<AdvisedTable>& tables,
                                      const std::vector<TableUsage>& usage,
                                      const AdvisorContext& context) {
  std::vector<TableChoices> all(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const DistributionSpace space = SpaceOf(*tables[i].version);
    all[i].size = TotalOf(space);
    all[i].is_lopsided = tables[i].version->shape.distribution == DistributionKind::kHash &&
                         all[i].size.live_rows() >= kRowsWhereSkewMatters && IsLopsided(space);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    TableChoices& options = all[i];
    const int64_t rows = options.size.live_rows();
    options.largest_partner = LargestPartner(usage[i], all);
    const int64_t partner_rows =
        options.largest_partner ? all[*options.largest_partner].size.live_rows() : 0;
    const Bar bar = options.against_replicating =
        BarToReplicating(tables[i], usage[i], options.size, partner_rows, context);
    const bool is_large =
        rows > kLargeDimensionRows && rows * kFactRowsPerDimensionRow > partner_rows;
    const bool is_dimension = bar == Bar::kNone && !is_large;
    options.role = IsStaging(tables[i], usage[i]) ? Role::kStaging
                   : usage[i].reads == 0          ? Role::kUnread
                   : is_dimension                 ? Role::kSmallDimension
                                                  : Role::kOther;
    if (options.role == Role::kSmallDimension) {
      options.choices = {{DistributionKind::kReplicate}};
      continue;
    }

    const DistributionChoice current = DistributionChoice::Of(tables[i].version->shape);
    const bool must_not_replicate = bar == Bar::kTooLarge || bar == Bar::kOftenChanged;
    const bool is_unfit =
        options.is_lopsided || (current.kind == DistributionKind::kReplicate && must_not_replicate);
    options.choices = {is_unfit ? DistributionChoice() : current};
    const bool stays_replicated =
        options.choices[0].kind == DistributionKind::kReplicate && rows <= kFewRows;
    if (options.role != Role::kOther || stays_replicated) continue;
    for (const auto& [field, use] : usage[i].columns) {
      if (use.keyed() > 0) options.keys[field] = JudgeKey({i, field}, tables, usage, context);
    }
    AddGoodKeys(options, usage[i]);
    if (bar == Bar::kNone) AddChoice(options, {DistributionKind::kReplicate});
    if (current.kind == DistributionKind::kReplicate) AddChoice(options, {});
  }
  return all;
}

}  // namespace threescore::advisor
