#include "engine/commands/captures.h"

#include <unordered_set>

#include "engine/catalog/acl_editing.h"
#include "engine/catalog/restore_point.h"
#include "engine/commands/temporary.h"

namespace threescore::commands {
namespace {

void TakeIn(const Database& database, Capture& capture) {
  database.schemas.ForEach([&](const Schema& schema) {
    if (!schema.is_temporary()) return;
    capture.copy->Commit(TemporarySchemaRemoval(database, schema.oid), 0);
  });
  database.relations.ForEach([&](const Relation& relation) {
    if (database.schemas.Find(relation.schema)->is_temporary()) return;
    // The stored position is the end of a lease. This one is past every value in the rows too.
    if (relation.sequence != nullptr) {
      capture.copy->SavePosition(database.oid, relation, relation.sequence->position(), 0);
    }
    if (relation.table == nullptr) return;
    ++capture.tables;
    capture.rows += relation.table->LiveRows();
    std::ranges::copy(relation.table->files, std::back_inserter(capture.files));
  });
}

}  // namespace

Capture::Capture(CatalogStore& store, std::optional<Oid> database) {
  std::tie(catalog, copy) = store.Capture(database);
  if (!database) {
    catalog->databases.ForEach([&](const Database& each) { TakeIn(each, *this); });
    catalog->restore_points.ForEach(
        [&](const auto& point) { std::ranges::copy(point->files, std::back_inserter(files)); });
  } else if (const Database* found = catalog->databases.Find(*database)) {
    TakeIn(*found, *this);
  } else {
    throw SqlError(SqlState::kInvalidCatalogName, "the database has just been dropped");
  }
  std::unordered_set<std::string> seen;
  std::erase_if(files, [&](const auto& file) {
    return !file->contents.empty() || !seen.insert(file->name).second;
  });
}

std::vector<Change> ContentsOf(Metastore& copy, Database& target, CatalogStore& store) {
  std::vector<Change> contents;
  Oid source = 0, owner = 0;
  const auto move_over = [&](auto& part) {
    if constexpr (requires { part.database = target.oid; }) {
      part.database = target.oid;
      contents.emplace_back(std::move(part));
    }
  };
  for (Change& change : store.Load(copy)) {
    if (const auto* created = std::get_if<change::CreateDatabase>(&change)) {
      source = created->database.oid;
      owner = created->database.owner;
      target.collation = created->database.collation;
    }
    const auto* comment = std::get_if<change::SetComment>(&change);
    if (comment != nullptr && comment->comment.object == source) continue;
    // Whoever could not connect to the original cannot connect to the copy.
    if (auto* set = std::get_if<change::SetAcl>(&change);
        set != nullptr && set->entry.object == 0) {
      set->entry.acl = WithOwner(set->entry.acl, owner, target.owner);
    }
    std::visit(move_over, change);
  }
  return contents;
}

}  // namespace threescore::commands
