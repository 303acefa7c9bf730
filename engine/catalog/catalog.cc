// Looks names up as PostgreSQL does.
#include "engine/catalog/catalog.h"

#include <atomic>

#include "engine/catalog/rights.h"
#include "engine/parser/parser.h"

namespace threescore {

uint64_t NewDefinitionsStamp() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

const Database& Catalog::GetDatabase(std::string_view name) const {
  const Database* database = databases.Find(name);
  if (database == nullptr) {
    throw SqlError(SqlState::kInvalidCatalogName, "database \"{}\" does not exist", name);
  }
  return *database;
}

const Relation* Catalog::FindRelation(Oid database, Oid relation) const {
  const Database* found = databases.Find(database);
  return found != nullptr ? found->relations.Find(relation) : nullptr;
}

const TableVersion* Catalog::FindTable(Oid database, Oid table) const {
  const Relation* relation = FindRelation(database, table);
  return relation != nullptr ? relation->table.get() : nullptr;
}

std::vector<uint32_t> Relation::Parts() const {
  std::vector<uint32_t> parts(columns.size());
  std::ranges::transform(columns, parts.begin(), &Field::id);
  for (const auto& [label, constraint] : rules.Constraints()) parts.push_back(constraint);
  return parts;
}

std::vector<const Relation*> Database::ViewsOf(Oid relation, FieldId field) const {
  std::vector<const Relation*> views;
  const std::vector<Oid>* users = dependents.Find(relation);
  if (users == nullptr) return views;
  const auto is_it = [&](const ColumnUse& use) {
    return use.relation == relation && use.field == field;
  };
  for (const Oid oid : *users) {
    const Relation* user = relations.Find(oid);
    if (std::ranges::any_of(user->used_columns, is_it)) views.push_back(user);
  }
  return views;
}

CatalogView::CatalogView(std::shared_ptr<const Catalog> catalog, Oid database,
                         const std::vector<std::string>& search_path, Oid temporary_schema,
                         Viewer viewer)
    : catalog_(std::move(catalog)),
      database_(catalog_->databases.Find(database)),
      viewer_(std::move(viewer)),
      path_names_(search_path) {
  if (database_ == nullptr) {
    throw SqlError(SqlState::kInvalidCatalogName, "the current database has been dropped");
  }
  temporary_ = database_->schemas.Find(temporary_schema);
  const Rights rights(*this);
  for (const std::string& name : search_path) {
    path_starts_with_pg_temp_ |= name == "pg_temp" && search_path_.empty();
    const Schema* schema = FindSchema(name);
    if (schema == nullptr || std::ranges::count(search_path_, schema) > 0) continue;
    if (!rights.Has(*schema, privilege::kUsage)) continue;
    if (schema == temporary_ || !schema->is_temporary()) search_path_.push_back(schema);
  }
}

CatalogView CatalogView::WithSearchPath(const std::vector<std::string>& search_path) const {
  return {catalog_, database_->oid, search_path, temporary_ != nullptr ? temporary_->oid : 0,
          viewer_};
}

CatalogView CatalogView::AsUser(Oid user) const {
  CatalogView other = *this;
  other.viewer_.user = user;
  return other.WithSearchPath(path_names_);
}

const Schema* CatalogView::FindSchema(std::string_view name) const {
  if (name == "pg_temp") return temporary_;
  const Schema* schema = database_->schemas.Find(name);
  return schema == nullptr && name == "dbo" ? database_->schemas.Find("public") : schema;
}

const Schema& CatalogView::GetSchema(std::string_view name) const {
  const Schema* schema = FindSchema(name);
  if (schema == nullptr) {
    throw SqlError(SqlState::kInvalidSchemaName, "schema \"{}\" does not exist", name);
  }
  return *schema;
}

const Schema* CatalogView::EnterSchema(std::string_view name) const {
  const Schema* schema = FindSchema(name);
  if (schema != nullptr) Rights(*this).Require(*schema, privilege::kUsage);
  return schema;
}

std::vector<const Schema*> CatalogView::SearchPath(bool implicit) const {
  std::vector<const Schema*> path = search_path_;
  if (!implicit) return path;
  for (const Schema* schema : {database_->schemas.Find(kPgCatalogOid), temporary_}) {
    if (schema != nullptr && std::ranges::count(path, schema) == 0)
      path.insert(path.begin(), schema);
  }
  return path;
}

bool CatalogView::CreatesTemporary(const RelationName& name) const {
  CheckDatabase(name);
  if (name.schema.empty()) {
    return path_starts_with_pg_temp_ || (!search_path_.empty() && search_path_[0] == temporary_);
  }
  return name.schema == "pg_temp" || (temporary_ != nullptr && name.schema == temporary_->name);
}

const Schema& CatalogView::CreationSchema(const RelationName& name) const {
  CheckDatabase(name);
  if (name.schema.empty() && search_path_.empty()) {
    throw SqlError(SqlState::kInvalidSchemaName, "no schema has been selected to create in");
  }
  const Schema& schema = name.schema.empty() ? *search_path_.front() : GetSchema(name.schema);
  if (schema.is_temporary()) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "cannot create relations in temporary schemas of other sessions");
  }
  Rights(*this).Require(schema, privilege::kCreate);
  if (schema.is_system()) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied to create \"{}.{}\"",
                   schema.name, name.name)
        .Detail("System catalog modifications are currently disallowed.");
  }
  return schema;
}

const Relation* CatalogView::FindRelation(const RelationName& name) const {
  CheckDatabase(name);
  if (!name.schema.empty()) {
    const Schema* schema = EnterSchema(name.schema);
    if (schema != nullptr && schema->is_temporary() && schema != temporary_) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "cannot access temporary tables of other sessions");
    }
    return schema != nullptr ? database_->relations.Find(name.name, schema->oid) : nullptr;
  }
  for (const Schema* schema : SearchPath(/*implicit=*/true)) {
    if (const Relation* found = database_->relations.Find(name.name, schema->oid)) return found;
  }
  return nullptr;
}

const Relation& CatalogView::GetRelation(const RelationName& name) const {
  const Relation* relation = FindRelation(name);
  if (relation == nullptr) {
    throw SqlError(SqlState::kUndefinedTable, "relation \"{}{}{}\" does not exist", name.schema,
                   name.schema.empty() ? "" : ".", name.name);
  }
  return *relation;
}

bool CatalogView::IsVisible(const Relation& relation) const {
  const Relation* found = FindRelation(RelationName{.name = relation.name});
  return found != nullptr && found->oid == relation.oid;
}

std::string CatalogView::DisplayName(const Relation& relation) const {
  if (IsVisible(relation)) return QuoteIdentifier(relation.name);
  return QuoteIdentifier(database_->schemas.Find(relation.schema)->name) + "." +
         QuoteIdentifier(relation.name);
}

void CatalogView::CheckDatabase(const RelationName& name) const {
  if (name.database.empty() || name.database == database_->name) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 "cross-database references are not implemented: \"{}.{}.{}\"", name.database,
                 name.schema, name.name);
}

}  // namespace threescore
