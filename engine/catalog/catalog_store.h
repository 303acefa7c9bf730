#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/change.h"
#include "engine/catalog/data_directory.h"
#include "engine/catalog/file_tracker.h"
#include "engine/catalog/metastore.h"

namespace threescore {

// The committed state of a data directory: the latest catalog version, its durable copy, and the
// column files. Readers never wait for a commit. Thread safe.
class CatalogStore {
 public:
  // Opens or creates the directory, and removes what a crash left. A new one has the role and the
  // database `postgres`. The column cache is charged to `memory`.
  CatalogStore(const std::string& directory, const std::vector<Relation>& system_tables,
               const std::function<std::string()>& first_password_verifier, MemoryAccount& memory);

  std::shared_ptr<const Catalog> Snapshot() const;
  Oid NewOid();
  // The changes that make a database, with the schema `public`.
  std::vector<Change> NewDatabase(Oid oid, std::string name, Oid owner) const;

  // Applies the changes to the latest version: all or none, and durably. Their files must be
  // durable already, and come from files().
  void Commit(std::span<const Change> changes);

  Storage& storage() { return storage_; }
  FileTracker& files() { return files_; }

 private:
  void MakeMetastore(const std::string& path, std::string password_verifier) const;

  const Database blank_database_;
  DataDirectory directory_;
  std::mutex commit_mutex_;
  Metastore metastore_;  // Guarded by commit_mutex_.
  Storage storage_;
  FileTracker files_;
  std::atomic<Oid> next_oid_;
  mutable std::mutex latest_mutex_;
  std::shared_ptr<const Catalog> latest_;
};

}  // namespace threescore
