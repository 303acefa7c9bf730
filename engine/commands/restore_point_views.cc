// The views of `sys` that list restore points. A role sees those that it could restore.
#include <unordered_map>

#include "engine/catalog/rights.h"
#include "engine/commands/restore_points.h"
#include "engine/commands/session_context.h"
#include "engine/system/definition.h"

namespace threescore {
namespace {

using enum TypeId;

// In the order of RestorePoint::Kind.
constexpr std::string_view kKindNames[] = {"named", "scheduled", "final"};

void ForEachVisible(const SystemContext& context, const auto& visit) {
  const Catalog& catalog = context.catalog.catalog();
  const Rights rights(context.catalog);
  catalog.restore_points.ForEach([&](const std::shared_ptr<const RestorePoint>& point) {
    if (!rights.HasPrivilegesOf(point->OwnerIn(catalog))) return;
    const Database* live = catalog.databases.Find(point->source);
    visit(*point, live != nullptr ? live->name : point->source_name);
  });
}

// For each file, how many restore points and tables hold it.
std::unordered_map<std::string_view, size_t> CountHolders(const Catalog& catalog) {
  std::unordered_map<std::string_view, size_t> holders;
  const auto count = [&](const FileList& files) {
    for (const auto& file : files) ++holders[file->name];
  };
  catalog.restore_points.ForEach([&](const auto& point) { count(point->files); });
  catalog.databases.ForEach([&](const Database& database) {
    database.relations.ForEach([&](const Relation& relation) {
      if (relation.table != nullptr) count(relation.table->files);
    });
  });
  return holders;
}

void FillRestorePoints(const SystemContext& context, SystemRows& rows) {
  const RestorePolicy policy = context.session.store.restore_policy.load();
  std::unordered_map<std::string_view, size_t> holders;
  if (rows.Wants("exclusive_bytes")) holders = CountHolders(context.catalog.catalog());
  ForEachVisible(context, [&](const RestorePoint& point, const std::string& database) {
    uint64_t bytes = 0, exclusive_bytes = 0;
    for (const auto& file : point.files) {
      bytes += file->bytes;
      if (!holders.empty() && holders.at(file->name) == 1) exclusive_bytes += file->bytes;
    }
    rows.Add({{"name", point.name},
              {"database_name", database},
              {"database_id", point.source},
              {"kind", kKindNames[static_cast<size_t>(point.kind)]},
              {"created_at", point.time},
              {"expires_at", commands::ExpiryOf(point, policy)},
              {"tables", point.tables},
              {"rows", point.rows},
              {"bytes", bytes},
              {"exclusive_bytes", exclusive_bytes}});
  });
}

void FillBackupRuns(const SystemContext& context, SystemRows& rows) {
  rows.SetUsual({{"total_elapsed_time", 0},
                 {"operation_type", "BACKUP"},
                 {"mode", "FULL"},
                 {"status", "COMPLETED"},
                 {"progress", 100}});
  ForEachVisible(context, [&](const RestorePoint& point, const std::string& database) {
    rows.Add({{"run_id", static_cast<int32_t>(point.oid)},
              {"name", point.name},
              {"submit_time", point.time},
              {"start_time", point.time},
              {"end_time", point.time},
              {"database_name", database},
              {"rows_processed", point.rows}});
  });
}

}  // namespace

std::vector<SystemTable> RestorePointTables() {
  return {
      {.oid = 14300,
       .name = "restore_points",
       .columns = {{"name", kText},
                   {"database_name", kText},
                   {"database_id", kOid},
                   {"kind", kText},
                   {"created_at", kTimestampTz},
                   {"expires_at", kTimestampTz},
                   {"tables", kInt8},
                   {"rows", kInt8},
                   {"bytes", kInt8},
                   {"exclusive_bytes", kInt8}},
       .fill = FillRestorePoints},
      {.oid = 14301,
       .name = "pdw_loader_backup_runs",
       .columns = {{"run_id", kInt4},
                   {"name", kVarchar},
                   {"submit_time", kTimestampTz},
                   {"start_time", kTimestampTz},
                   {"end_time", kTimestampTz},
                   {"total_elapsed_time", kInt4},
                   {"operation_type", kVarchar},
                   {"mode", kVarchar},
                   {"database_name", kVarchar},
                   {"table_name", kVarchar},
                   {"principal_id", kInt4},
                   {"session_id", kVarchar},
                   {"request_id", kVarchar},
                   {"status", kVarchar},
                   {"progress", kInt4},
                   {"command", kVarchar},
                   {"rows_processed", kInt8},
                   {"rows_rejected", kInt8},
                   {"rows_inserted", kInt8}},
       .fill = FillBackupRuns},
  };
}

}  // namespace threescore
