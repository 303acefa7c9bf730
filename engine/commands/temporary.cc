#include "engine/commands/temporary.h"

#include <algorithm>

#include "engine/commands/drop_set.h"

namespace threescore::commands {
namespace {

// Nothing outside a temporary schema depends on what is in it.
change::DropRelations DropContents(const Database& database, Oid schema) {
  change::DropRelations drop{database.oid};
  database.relations.ForEach([&](const Relation& relation) {
    if (relation.schema == schema) drop.relations.push_back(relation.oid);
  });
  return drop;
}

}  // namespace

Oid SchemaForNew(const ast::QualifiedName& name, bool temporary, const CommandContext& context) {
  const CatalogView& catalog = context.catalog();
  try {
    if (!catalog.CreatesTemporary(NameOf(name))) {
      if (!temporary) return catalog.CreationSchema(NameOf(name)).oid;
      if (!name.schema.empty()) {
        catalog.GetSchema(name.schema);
        throw SqlError(SqlState::kInvalidTableDefinition,
                       "cannot create temporary relation in non-temporary schema");
      }
    }
  } catch (SqlError& error) {
    error.At(name.offset);
    throw;
  }
  Oid& schema = context.session.temporary.schema;
  if (schema == 0) schema = context.session.store.NewOid();
  return schema;
}

void EnsureSchema(Oid schema, SessionContext& session) {
  if (schema != session.temporary.schema) return;
  if (session.Peek().database().schemas.Find(schema) != nullptr) return;
  session.transaction.Add(change::CreateSchema{
      session.database, {schema, fmt::format("pg_temp_{}", schema), session.user.oid}});
}

bool ReadsTemporary(const std::vector<Oid>& relations, const CommandContext& context) {
  return std::ranges::any_of(relations, [&](Oid oid) {
    const Relation* relation = context.catalog().FindRelation(oid);
    return relation != nullptr && relation->schema == context.session.temporary.schema;
  });
}

void RunOnCommit(SessionContext& session) {
  auto& tables = session.temporary.on_commit;
  if (tables.empty()) return;
  const CatalogView catalog(session.transaction.Snapshot(), session.database, {});
  const CatalogView committed(session.store.Snapshot(), session.database, {});
  std::erase_if(tables, [&](const auto& entry) {
    return !catalog.FindRelation(entry.first) && !committed.FindRelation(entry.first);
  });
  DropSet dropped(session, catalog);
  for (const auto& [oid, action] : tables) {
    const Relation* table = catalog.FindRelation(oid);
    if (table == nullptr) continue;
    if (action == ast::OnCommit::kDrop) {
      dropped.Add(*table);
    } else if (!table->table->files.empty()) {
      session.transaction.Add(change::Truncate{session.database, *table});
    }
  }
  dropped.Resolve(DropSet::Dependents::kDropQuietly);
  dropped.Apply();
}

void DiscardTemporary(SessionContext& session) {
  if (session.temporary.schema == 0) return;
  session.transaction.Add(DropContents(session.Peek().database(), session.temporary.schema));
}

void RemoveTemporarySchema(CatalogStore& store, Oid database, Oid schema) {
  std::vector<Change> changes;
  {
    const std::shared_ptr<const Catalog> catalog = store.Snapshot();
    const Database* found = catalog->databases.Find(database);
    if (found == nullptr || found->schemas.Find(schema) == nullptr) return;
    changes = {DropContents(*found, schema), change::DropSchema{database, schema}};
  }
  store.Commit(changes);
  store.files().Collect();
}

void RemoveTemporarySchemas(CatalogStore& store) {
  std::vector<std::pair<Oid, Oid>> schemas;
  store.Snapshot()->databases.ForEach([&](const Database& database) {
    database.schemas.ForEach([&](const Schema& schema) {
      if (schema.is_temporary()) schemas.emplace_back(database.oid, schema.oid);
    });
  });
  for (const auto& [database, schema] : schemas) RemoveTemporarySchema(store, database, schema);
}

}  // namespace threescore::commands
