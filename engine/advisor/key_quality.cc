#include "engine/advisor/key_quality.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/storage/column_file.h"

namespace threescore::advisor {
namespace {

constexpr double kFewestValues = 10 * kDistributions;
// So many NULLs would double the rows of their distribution.
constexpr double kManyNulls = 1.0 / kDistributions;
constexpr int64_t kMostOverAverage = 2;
constexpr uint64_t kMostHashedRows = 30'000'000;
// A table of days has about a date for each row, and at most this many rows.
constexpr double kMostDays = 150'000;

bool IsDateType(const Type& type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp ||
         type.id == TypeId::kTimestampTz;
}

// Such as 20240131.
bool SpellsDate(const Type& type, const Value& value) {
  if (value.is_null() || InfoOf(type.id).category != 'N' ||
      type.representation() != Representation::kInteger) {
    return false;
  }
  const int64_t year = value.integer() / 10'000, month = value.integer() / 100 % 100,
                day = value.integer() % 100;
  return year >= 1900 && year <= 2200 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

// A calendar has a row for each day between its first and its last.
bool IsCalendar(const TableVersion& table, const TableStatistics& statistics) {
  if (statistics.rows > kMostDays) return false;
  for (size_t i = 0; i < table.shape.fields.size(); ++i) {
    const FieldStatistics& field = statistics.fields[i];
    if (table.shape.fields[i].type.id != TypeId::kDate || field.min.is_null()) continue;
    const auto days = static_cast<double>(field.max.integer() - field.min.integer() + 1);
    if (days == statistics.rows && field.distinct > 0.9 * days) return true;
  }
  return false;
}

// Takes every so many blocks of a long column.
DistributionSpace PredictSpread(const TableVersion& table, const Field& key,
                                const AdvisorContext& context) {
  const uint64_t stride = 1 + table.LiveRows() / kMostHashedRows;
  DistributionSpace spread;
  std::vector<uint8_t> distributions, live;
  uint64_t blocks_met = 0;
  for (const auto& data_file : table.files) {
    const std::shared_ptr<const ColumnFile> file = context.storage.Open(*data_file);
    const RowSet* deleted = table.DeletedIn(*data_file);
    uint32_t first_row = 0;
    for (const Zone& zone : file->zones()) {
      const uint32_t first = std::exchange(first_row, first_row + zone.rows);
      if (zone.offset > 0 || blocks_met++ % stride != 0) continue;
      context.cancellation.Check();
      const Vector values = file->Read(zone.block, key);
      distributions.resize(values.size);
      live.assign(values.size, 1);
      ComputeDistributions({&key.type, 1}, {&values, 1}, distributions);
      if (deleted != nullptr) deleted->MaskOut(first, live);
      for (size_t row = 0; row < live.size(); ++row) spread[distributions[row]].rows += live[row];
    }
  }
  return spread;
}

}  // namespace

bool IsLopsided(const DistributionSpace& space) {
  const int64_t most = std::ranges::max(space, {}, &Space::live_rows).live_rows();
  return most * int64_t{kDistributions} > kMostOverAverage * TotalOf(space).live_rows();
}

KeyQuality JudgeKey(TableColumn column, const std::vector<AdvisedTable>& tables,
                    const std::vector<TableUsage>& usage, const AdvisorContext& context) {
  const AdvisedTable& table = tables[column.table];
  const std::vector<Field>& fields = table.version->shape.fields;
  const auto field = std::ranges::find(fields, column.field, &Field::id);
  const auto statistics = context.storage.Statistics(table.version);
  if (statistics->rows == 0) return {"has no values yet"};
  const FieldStatistics& values = statistics->fields[field - fields.begin()];
  const ColumnUsage& use = usage[column.table].columns.at(column.field);

  const bool joins_calendar = std::ranges::any_of(use.partners, [&](const TableColumn& partner) {
    const auto& other = tables[partner.table].version;
    return IsCalendar(*other, *context.storage.Statistics(other));
  });
  if (IsDateType(field->type) || joins_calendar ||
      (SpellsDate(field->type, values.min) && SpellsDate(field->type, values.max) &&
       values.distinct < kMostDays)) {
    return {"is a date, and a day's rows would all go to one distribution"};
  }
  if (values.distinct < kFewestValues) {
    return {fmt::format("has few values, about {:.0f}", values.distinct)};
  }
  if (const double nulls = values.nulls / statistics->rows; nulls > kManyNulls) {
    return {fmt::format("is NULL in {:.0f}% of the rows", 100 * nulls)};
  }
  if (table.changes.updated.contains(column.field)) return {"is updated"};
  if (use.filtered > use.keyed_without_filter) return {"is mostly filtered on"};

  const DistributionSpace spread = PredictSpread(*table.version, *field, context);
  if (!IsLopsided(spread)) return {.skew_percent = SkewPercent(spread)};
  const auto most = static_cast<double>(std::ranges::max(spread, {}, &Space::rows).rows);
  return {
      fmt::format("has a dominant value, which would put {:.0f}% of the rows in one distribution",
                  100 * most / static_cast<double>(TotalOf(spread).rows))};
}

}  // namespace threescore::advisor
