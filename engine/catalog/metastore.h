// The durable copy of the catalog: a SQLite database with one row for each object and for each
// file, so that a commit writes only what it changes. The tables are in metastore.cc.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/change.h"
#include "engine/catalog/sqlite.h"

namespace threescore {

// Commit() and SavePosition() are thread safe.
class Metastore {
 public:
  static constexpr int kFormatVersion = 1;

  // Makes an empty one. Requires that the file does not exist.
  static void Create(const std::string& path);
  // Throws 55000 for a newer format, and XX001 unless the file is a whole metastore.
  explicit Metastore(const std::string& path);

  Oid next_oid() const { return next_oid_; }
  // Changes that build the stored catalog from nothing. `blank` holds a database's system objects,
  // and `adopt` takes charge of each file.
  std::vector<Change> Load(const Database& blank,
                           const std::function<FileList::value_type(DataFile)>& adopt);
  // All or nothing, and durable on return. Requires that they apply to the stored catalog.
  void Commit(std::span<const Change> changes, Oid next_oid);
  void SavePosition(const Relation& sequence, SequencePosition position, Oid next_oid);

 private:
  void Write(Oid next_oid, const std::function<void()>& body);

  std::mutex mutex_;
  Sqlite sqlite_;
  Oid next_oid_ = 0;
  int64_t last_place_ = 0;  // Of any file in its table.
};

}  // namespace threescore
