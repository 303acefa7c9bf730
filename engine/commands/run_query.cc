#include "engine/commands/run_query.h"

#include "engine/base/serial.h"
#include "engine/planner/planner.h"
#include "engine/system/system_tables.h"

namespace threescore::commands {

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
  change::AddFiles change{session.database, table.oid, table.name};
  uint64_t rows = 0;
  for (DataFile& file : files) {
    rows += file.rows;
    change.files.push_back(session.store.files().Adopt(std::move(file)));
  }
  if (!files.empty()) session.transaction.Add(std::move(change));
  return rows;
}

uint64_t RunWrite(Query physical, const TableShape& table, const CommandContext& context,
                  std::vector<NodeCounts>* counts) {
  FileTracker::Writing writing(context.session.store.files());
  const std::unique_ptr<Execution> execution = StartExecution(std::move(physical), context);
  std::vector<DataFile> files;
  while (const std::optional<Batch> batch = execution->Next()) {
    for (size_t row = 0; row < batch->rows(); ++row) {
      const Value bytes = batch->column(0).ValueAt(TypeId::kBytea, row);
      std::ranges::move(ByteReader(bytes.string()).Read<WriteReport>().files,
                        std::back_inserter(files));
    }
  }
  if (counts != nullptr) *counts = execution->Counts();
  const uint64_t rows = AddFiles(table, std::move(files), context.session);
  writing.Complete();
  return rows;
}

}  // namespace threescore::commands
