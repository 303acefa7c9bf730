// VACUUM, ANALYZE and DBCC PDW_SHOWSPACEUSED.
#include <algorithm>
#include <array>

#include "engine/catalog/compaction.h"
#include "engine/commands/handlers.h"
#include "engine/vector/distribution_hash.h"

namespace threescore::commands {
namespace {

void CheckOption(const ast::Option& option, bool is_vacuum) {
  static constexpr std::string_view kVacuumOnly[] = {
      "analyze",       "freeze",        "full",     "disable_page_skipping",
      "index_cleanup", "process_toast", "truncate", "parallel"};
  if (option.name == "verbose" || option.name == "skip_locked") return;
  if (is_vacuum && std::ranges::count(kVacuumOnly, option.name) > 0) return;
  throw SqlError(SqlState::kSyntaxError, "unrecognized {} option \"{}\"",
                 is_vacuum ? "VACUUM" : "ANALYZE", option.name)
      .At(option.offset);
}

void Vacuum(Oid table, const CommandContext& context) {
  const SessionContext& session = context.session;
  // The second round joins what the first has shrunk, and retries what it has given up.
  for (int round = 0; round < 2; ++round) {
    CompactTable(session.store, session.database, table, MergeEffort::kFull, session.cluster.memory,
                 context.cancellation());
  }
}

}  // namespace

// Statistics come with each write, so ANALYZE has only its arguments to check.
CommandPtr Start(const ast::Vacuum& vacuum, CommandContext& context) {
  bool analyzes = !vacuum.is_vacuum;
  for (const ast::Option& option : vacuum.options) {
    CheckOption(option, vacuum.is_vacuum);
    if (option.name == "analyze") analyzes = IsOn(option);
  }
  if (vacuum.is_vacuum) context.session.RequireOwnTransaction("VACUUM");
  std::vector<Oid> tables;
  if (vacuum.targets.empty()) {
    context.catalog().database().relations.ForEach(
        [&](const Relation& relation) { tables.push_back(relation.oid); });
  }
  for (const ast::Vacuum::Target& target : vacuum.targets) {
    if (!analyzes && !target.columns.empty()) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "ANALYZE option must be specified when a column list is provided");
    }
    const Relation& relation = context.GetRelation(target.table);
    tables.push_back(relation.oid);
    for (const std::string& column : target.columns) {
      if (std::ranges::count(relation.columns, column, &Field::name) > 0) continue;
      throw SqlError(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                     column, relation.name);
    }
  }
  if (!vacuum.is_vacuum) return Done("ANALYZE");
  for (const Oid table : tables) Vacuum(table, context);
  return Done("VACUUM");
}

std::vector<ResultColumn> ColumnsOf(const ast::ShowSpaceUsed&) {
  using enum TypeId;
  return {{"rows", kInt8},           {"reserved_space", kInt8}, {"data_space", kInt8},
          {"index_space", kInt8},    {"unused_space", kInt8},   {"pdw_node_id", kInt4},
          {"distribution_id", kInt4}};
}

CommandPtr Start(const ast::ShowSpaceUsed& show, CommandContext& context) {
  const Relation& relation = context.GetRelation(show.table);
  if (relation.table == nullptr) RequireUserTable(relation);
  // Distributions share files, so each is given the share of its rows, deleted ones too.
  std::array<int64_t, kDistributions> counts{}, bytes{};
  for (const auto& file : relation.table->files) {
    const RowSet* deleted = relation.table->DeletedIn(*file);
    uint32_t first = 0;
    for (size_t i = 0; i < kDistributions; ++i) {
      const uint32_t count = file->distribution_rows[i];
      counts[i] += count;
      if (deleted != nullptr) counts[i] -= static_cast<int64_t>(deleted->CountIn(first, count));
      first += count;
      if (count > 0) bytes[i] += static_cast<int64_t>(Int128{file->bytes} * count / file->rows);
    }
  }
  const bool replicated = relation.table->shape.distribution == DistributionKind::kReplicate;
  std::vector<std::vector<Value>> rows;
  for (size_t i = 0; i < kDistributions; ++i) {
    const Value kilobytes((bytes[i] + 1023) / 1024), none(int64_t{0});
    const int64_t node = NodeOfDistribution(i, context.session.cluster.nodes()) + 1;
    const int64_t distribution = replicated ? -1 : static_cast<int64_t>(i) + 1;
    rows.push_back(
        {Value(counts[i]), kilobytes, kilobytes, none, none, Value(node), Value(distribution)});
  }
  return DoneWithRows("DBCC", ColumnsOf(show), rows);
}

}  // namespace threescore::commands
