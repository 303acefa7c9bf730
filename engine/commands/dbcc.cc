// DBCC.
#include <array>

#include "engine/commands/handlers.h"
#include "engine/vector/distribution_hash.h"

namespace threescore::commands {

std::vector<ResultColumn> ColumnsOf(const ast::Dbcc&) {
  using enum TypeId;
  return {{"rows", kInt8},           {"reserved_space", kInt8}, {"data_space", kInt8},
          {"index_space", kInt8},    {"unused_space", kInt8},   {"pdw_node_id", kInt4},
          {"distribution_id", kInt4}};
}

CommandPtr Start(const ast::Dbcc& show, CommandContext& context) {
  if (!show.table || show.command != "pdw_showspaceused") throw NotSupported("this DBCC");
  const Relation& relation = context.GetRelation(*show.table);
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

CommandPtr Start(const ast::Kill&, CommandContext&) { throw NotSupported("KILL"); }

}  // namespace threescore::commands
