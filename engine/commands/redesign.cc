#include "engine/commands/redesign.h"

#include <algorithm>

#include "engine/binder/table_rules.h"
#include "engine/catalog/rights.h"
#include "engine/commands/handlers.h"
#include "engine/commands/run_query.h"
#include "engine/storage/partitioning.h"

namespace threescore::commands {
namespace {

// Whether a file that was written for `before` can stay as it is.
bool Fits(const DataFile& file, const TableShape& before, const TableShape& after) {
  const TableDesign &old = DesignOf(before), &design = DesignOf(after);
  if (before.distribution != after.distribution || before.hash_keys != after.hash_keys)
    return false;
  if (!design.order.empty() && design.order != old.order) return false;
  if (design.partition_field != 0 && design.partition_field != old.partition_field) return false;
  return LiesInOnePartition(after, file.partition_keys) &&
         design.CompressionOf(PartitionOf(after, file)) ==
             old.CompressionOf(PartitionOf(before, file));
}

// Until the commit, a merge would go by the old design, and so could join files that the new one
// keeps apart.
void KeepOutMerges(const Relation& table, const CommandContext& context) {
  context.LockTable(table, LockMode::kMoveRows);
  SessionContext& session = context.session;
  const auto latest = session.transaction.OverLatest().changed;
  if (latest->FindTable(session.database, table.oid)->files != table.table->files) {
    throw ConcurrentUpdate();
  }
}

}  // namespace

const Relation& ClaimTable(const ast::QualifiedName& name, std::string_view command,
                           CommandContext& context) {
  const Relation& table = context.GetRelation(name);
  if (table.table == nullptr) RequireUserTable(table);
  Rights(context.catalog()).RequireOwner(table);
  context.session.RequireWritable(command);
  context.LockTable(table, LockMode::kAccessExclusive);
  return table;
}

void Redesign(const Relation& before, Relation after, CommandContext& context,
              const std::function<bool(size_t partition)>& rebuilds) {
  SessionContext& session = context.session;
  const TableShape &old = before.table->shape, &shape = after.table->shape;
  FileList misfits;
  for (const auto& file : before.table->files) {
    if (!Fits(*file, old, shape) || (rebuilds && rebuilds(PartitionOf(shape, *file)))) {
      misfits.push_back(file);
    }
  }
  const bool rewrites_all = misfits.size() == before.table->files.size();
  if (!rewrites_all && DesignOf(shape).partitions() > 1 && shape.design != old.design) {
    KeepOutMerges(before, context);
  }
  std::optional<BoundStatement> rewrite;
  if (!misfits.empty()) {
    rewrite = BindRework(rewrites_all ? before : WithFiles(before, misfits), after,
                         {.reindexes = true}, context.binding());
  }
  session.transaction.Add(
      change::AlterRelation{session.database, std::move(after), /*reads_rows=*/true});
  if (!rewrite) return;
  if (rewrites_all) {
    session.transaction.Add(change::Truncate{session.database, before});
  } else {
    RemoveFiles(before, misfits, session);
  }
  ApplyWrite(MakePhysicalPlan(*rewrite, context), *rewrite, context);
}

Relation WithFiles(Relation table, FileList files) {
  auto part = std::make_shared<TableVersion>(TableVersion{table.table->shape, std::move(files)});
  for (const auto& file : part->files) {
    if (const RowSet* deleted = table.table->DeletedIn(*file)) {
      part->deleted.push_back({file->name, *deleted});
    }
  }
  std::ranges::sort(part->deleted, {}, &FileRows::file);
  table.table = std::move(part);
  return table;
}

void RemoveFiles(const Relation& table, const FileList& files, SessionContext& session) {
  if (files.empty()) return;
  change::DeleteRows deletion{session.database, table.oid, table.name, {}, files};
  for (const auto& file : files) {
    const RowSet all = RowSet::First(file->rows), *deleted = table.table->DeletedIn(*file);
    deletion.rows.push_back({file->name, deleted != nullptr ? all.Without(*deleted) : all});
  }
  session.transaction.Add(std::move(deletion));
}

}  // namespace threescore::commands
