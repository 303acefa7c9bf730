#include "engine/catalog/catalog_store.h"

namespace threescore {
namespace {

Database BlankDatabase(const std::vector<Relation>& system_tables) {
  Database database;
  database.schemas.Put({kPgCatalogOid, "pg_catalog"});
  database.schemas.Put({kInformationSchemaOid, "information_schema"});
  for (const Relation& table : system_tables) database.relations.Put(table);
  return database;
}

void MarkAddedFiles(std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (const auto* added = std::get_if<change::AddFiles>(&change)) {
      FileTracker::SetCommitted(added->files, true);
    }
  }
}

}  // namespace

CatalogStore::CatalogStore(const std::string& directory, const std::vector<Relation>& system_tables,
                           const std::function<std::string()>& first_password_verifier,
                           MemoryAccount& memory)
    : blank_database_(BlankDatabase(system_tables)),
      directory_(directory,
                 [&](const std::string& path) {
                   MakeMetastore(path, first_password_verifier ? first_password_verifier() : "");
                 }),
      metastore_(directory_.metastore_path()),
      storage_(OpenDirectoryStore(directory_.files_path()), memory),
      files_(storage_),
      next_oid_(metastore_.next_oid()) {
  const std::vector<Change> changes = metastore_.Load(
      blank_database_, [&](DataFile file) { return files_.Adopt(std::move(file)); });
  MarkAddedFiles(changes);
  auto catalog = std::make_shared<Catalog>();
  FileList retired;
  for (const Change& change : changes) ApplyChange(change, *catalog, retired);
  latest_ = std::move(catalog);
  files_.Collect();
}

void CatalogStore::MakeMetastore(const std::string& path, std::string password_verifier) const {
  std::vector<Change> changes = NewDatabase(kFirstDatabaseOid, "postgres", kFirstRoleOid);
  changes.emplace_back(
      change::CreateRole{{kFirstRoleOid, "postgres", true, std::move(password_verifier)}});
  Metastore::Create(path);
  Metastore(path).Commit(changes, kFirstUserOid);
}

std::shared_ptr<const Catalog> CatalogStore::Snapshot() const {
  const std::lock_guard lock(latest_mutex_);
  return latest_;
}

Oid CatalogStore::NewOid() {
  Oid oid = next_oid_.load();
  do {
    if (oid == UINT32_MAX) throw SqlError(SqlState::kProgramLimitExceeded, "all OIDs are used up");
  } while (!next_oid_.compare_exchange_weak(oid, oid + 1));
  return oid;
}

std::vector<Change> CatalogStore::NewDatabase(Oid oid, std::string name, Oid owner) const {
  Database database = blank_database_;
  database.oid = oid;
  database.name = std::move(name);
  database.owner = owner;
  return {change::CreateDatabase{std::move(database)},
          change::CreateSchema{oid, {kPublicSchemaOid, "public", owner}}};
}

void CatalogStore::Commit(std::span<const Change> changes) {
  const std::lock_guard commit_lock(commit_mutex_);
  const std::shared_ptr<const Catalog> before = Snapshot();
  auto after = std::make_shared<Catalog>(*before);
  FileList retired;
  for (const Change& change : changes) ApplyChange(change, *after, retired);
  try {
    metastore_.Commit(changes, next_oid_.load());
  } catch (const SqlError& error) {
    // After a failed sync the commit may still turn up in recovery, so its files stay until then.
    if (error.state() != SqlState::kDiskFull) MarkAddedFiles(changes);
    throw;
  }
  MarkAddedFiles(changes);
  FileTracker::SetCommitted(retired, false);
  const std::lock_guard latest_lock(latest_mutex_);
  latest_ = std::move(after);
}

}  // namespace threescore
