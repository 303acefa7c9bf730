#include "engine/commands/temporary.h"

#include <algorithm>

#include "engine/catalog/object_uses.h"
#include "engine/catalog/rights.h"
#include "engine/commands/drop_set.h"

namespace threescore::commands {
namespace {

// Nothing outside a temporary schema depends on what is in it.
std::vector<Change> DropContents(const Database& database, Oid schema) {
  change::DropObjects objects{database.oid};
  ForEachObject(database, [&](const UserObject& object) {
    if (object.schema == schema) objects.objects.push_back(object.oid);
  });
  change::DropRelations drop{database.oid};
  database.relations.ForEach([&](const Relation& relation) {
    if (relation.schema == schema) drop.relations.push_back(relation.oid);
  });
  return {std::move(objects), std::move(drop)};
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
  if (!Rights(catalog).Has(catalog.database(), privilege::kTemporary)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   "permission denied to create temporary tables in database \"{}\"",
                   catalog.database().name)
        .At(name.offset);
  }
  Oid& schema = context.session.temporary.schema;
  if (schema == 0) schema = context.session.store.NewOid();
  return schema;
}

void EnsureSchema(Oid schema, SessionContext& session) {
  if (schema != session.temporary.schema) return;
  if (session.Peek().database().schemas.Find(schema) != nullptr) return;
  session.transaction.Add(
      change::CreateSchema{session.database, {schema, fmt::format("pg_temp_{}", schema)}});
}

bool ReadsTemporary(const std::vector<Oid>& relations, const CommandContext& context) {
  return std::ranges::any_of(relations, [&](Oid oid) {
    const Relation* relation = context.catalog().FindRelation(oid);
    const UserObject* object = FindObject(context.catalog().database(), oid);
    const Oid temporary = context.session.temporary.schema;
    return relation != nullptr ? relation->schema == temporary
                               : object != nullptr && object->schema == temporary;
  });
}

void RefuseTemporaryUses(const Relation& relation, const CommandContext& context) {
  if (relation.schema == context.session.temporary.schema) return;
  if (ReadsTemporary(relation.dependencies, context) || ReadsTemporary(UsesOf(relation), context)) {
    throw NotSupported("a permanent table that depends on a temporary object");
  }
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
  for (Change& change : DropContents(session.Peek().database(), session.temporary.schema))
    session.transaction.Add(std::move(change));
}

std::vector<Change> TemporarySchemaRemoval(const Database& database, Oid schema) {
  std::vector<Change> changes = DropContents(database, schema);
  changes.emplace_back(change::DropSchema{database.oid, schema});
  return changes;
}

void RemoveTemporarySchema(CatalogStore& store, Oid database, Oid schema) {
  std::vector<Change> changes;
  {
    const std::shared_ptr<const Catalog> catalog = store.Snapshot();
    const Database* found = catalog->databases.Find(database);
    if (found == nullptr || found->schemas.Find(schema) == nullptr) return;
    changes = TemporarySchemaRemoval(*found, schema);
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
