// Looks names up as PostgreSQL does.
#include "engine/catalog/catalog.h"

#include "engine/parser/parser.h"

namespace threescore {

const Database& Catalog::GetDatabase(std::string_view name) const {
  const Database* database = databases.Find(name);
  if (database == nullptr) {
    throw SqlError(SqlState::kInvalidCatalogName, "database \"{}\" does not exist", name);
  }
  return *database;
}

CatalogView::CatalogView(std::shared_ptr<const Catalog> catalog, Oid database,
                         const std::vector<std::string>& search_path)
    : catalog_(std::move(catalog)), database_(catalog_->databases.Find(database)) {
  if (database_ == nullptr) {
    throw SqlError(SqlState::kInvalidCatalogName, "the current database has been dropped");
  }
  for (const std::string& name : search_path) {
    const Schema* schema = FindSchema(name);
    if (schema == nullptr || std::ranges::count(search_path_, schema) > 0) continue;
    search_path_.push_back(schema);
    path_names_pg_catalog_ |= schema->oid == kPgCatalogOid;
  }
}

const Schema* CatalogView::FindSchema(std::string_view name) const {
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

std::vector<const Schema*> CatalogView::SearchPath(bool implicit) const {
  std::vector<const Schema*> path = search_path_;
  if (implicit && !path_names_pg_catalog_) {
    path.insert(path.begin(), database_->schemas.Find(kPgCatalogOid));
  }
  return path;
}

const Schema& CatalogView::CreationSchema(const RelationName& name) const {
  CheckDatabase(name);
  if (name.schema.empty() && search_path_.empty()) {
    throw SqlError(SqlState::kInvalidSchemaName, "no schema has been selected to create in");
  }
  if (name.schema == "pg_temp") throw NotSupported("a temporary table");
  const Schema& schema = name.schema.empty() ? *search_path_.front() : GetSchema(name.schema);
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
    const Schema* schema = FindSchema(name.schema);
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
