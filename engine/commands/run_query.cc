#include "engine/commands/run_query.h"

#include <map>
#include <numeric>

#include "engine/base/serial.h"
#include "engine/planner/planner.h"
#include "engine/system/system_tables.h"

namespace threescore::commands {
namespace {

change::AddFiles Adopt(const TableShape& table, std::vector<DataFile> files,
                       SessionContext& session) {
  change::AddFiles change{session.database, table.oid, table.name};
  for (DataFile& file : files) change.files.push_back(session.store.files().Adopt(std::move(file)));
  return change;
}

void AddReport(WriteReport report, WriteReport& total) {
  std::ranges::move(report.files, std::back_inserter(total.files));
  std::ranges::move(report.deleted, std::back_inserter(total.deleted));
  total.rows += report.rows;
  total.deletions += report.deletions;
}

std::vector<FileRows> UniteByFile(const std::vector<FileRows>& parts) {
  std::map<std::string, RowSet> by_file;
  for (const auto& [file, rows] : parts) by_file[file] = by_file[file].Union(rows);
  std::vector<FileRows> united;
  united.reserve(by_file.size());
  for (const auto& [file, rows] : by_file) united.push_back({file, rows});
  return united;
}

// Sums the nodes' reports, and keeps the rows of RETURNING in `outcome`.
WriteReport Drain(Execution& execution, WriteOutcome& outcome) {
  WriteReport total;
  while (const std::optional<Batch> batch = execution.Next()) {
    const Vector& reports = batch->column(0);
    const auto is_returned = AllocateArray<uint8_t>(batch->rows());
    for (size_t row = 0; row < batch->rows(); ++row) {
      is_returned.get()[row] = static_cast<uint8_t>(reports.IsNull(row));
      if (reports.IsNull(row)) continue;
      AddReport(ByteReader(reports.ValueAt(TypeId::kBytea, row).string()).Read<WriteReport>(),
                total);
    }
    std::vector<size_t> others(batch->width() - 1);
    std::iota(others.begin(), others.end(), 1);
    const Batch returned =
        batch->Project(others).Select(Selection::FromMask(is_returned, batch->rows()));
    if (returned.rows() == 0) continue;
    outcome.memory->Grow(outcome.returned.emplace_back(Detach(returned)).MemoryBytes());
  }
  return total;
}

}  // namespace

Query MakePhysicalPlan(const BoundStatement& bound, const CommandContext& context) {
  const Cluster& cluster = context.session.cluster;
  context.session.NoteReads(bound.query);
  Query physical = PlanQuery(bound.query, {.nodes = cluster.nodes,
                                           .parameters = context.parameters,
                                           .environment = context.environment,
                                           .cancellation = context.cancellation(),
                                           .statistics = [&](const auto& table) {
                                             return cluster.storage.Statistics(table);
                                           }});
  ValidatePlan(physical, cluster.nodes);
  return physical;
}

std::unique_ptr<Execution> StartExecution(Query physical, const CommandContext& context) {
  const auto read_system_table = [&context](Oid table) {
    return ReadSystemTable(table, {.catalog = context.catalog()});
  };
  return std::make_unique<Execution>(
      std::move(physical), context.session.cluster,
      StatementContext{context.environment, context.cancellation(), read_system_table});
}

uint64_t AddFiles(const TableShape& table, std::vector<DataFile> files, SessionContext& session) {
  uint64_t rows = 0;
  for (const DataFile& file : files) rows += file.rows;
  if (!files.empty()) session.transaction.Add(Adopt(table, std::move(files), session));
  return rows;
}

WriteOutcome ExecuteWrite(Query physical, const BoundStatement& bound,
                          const CommandContext& context) {
  SessionContext& session = context.session;
  const TableShape& table = bound.target->shape;
  FileTracker::Writing writing(session.store.files());
  const std::unique_ptr<Execution> execution = StartExecution(std::move(physical), context);
  WriteOutcome outcome{.memory = std::make_unique<MemoryReservation>(session.cluster.memory)};
  WriteReport report = Drain(*execution, outcome);
  outcome.counts = execution->Counts();

  change::DeleteRows deletion{session.database, table.oid, table.name, UniteByFile(report.deleted)};
  uint64_t repeats = report.deletions;
  for (const FileRows& entry : deletion.rows) repeats -= entry.rows.size();
  if (repeats > 0 && bound.command == "MERGE") {
    throw SqlError(SqlState::kCardinalityViolation, "MERGE command cannot affect row a second time")
        .Hint("Ensure that not more than one source row matches any one target row.");
  }
  outcome.rows = report.rows - repeats;
  if (!deletion.rows.empty()) outcome.changes.emplace_back(std::move(deletion));
  if (!report.files.empty())
    outcome.changes.emplace_back(Adopt(table, std::move(report.files), session));
  writing.Complete();
  return outcome;
}

WriteOutcome RunWrite(Query physical, const BoundStatement& bound, const CommandContext& context) {
  WriteOutcome outcome = ExecuteWrite(std::move(physical), bound, context);
  for (Change& change : std::exchange(outcome.changes, {})) {
    context.session.transaction.Add(std::move(change));
  }
  return outcome;
}

}  // namespace threescore::commands
