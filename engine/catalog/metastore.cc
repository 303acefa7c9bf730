#include "engine/catalog/metastore.h"

#include <unordered_map>

#include "engine/base/serial.h"
#include "engine/storage/file_format.h"

namespace threescore {
namespace {

constexpr int kApplicationId = 0x54533630;  // "TS60"

// Each `body` is a struct in the form of base/serial.h, after its size and checksum. A table's
// files are in the order of rowid.
constexpr std::string_view kTables = R"(
  CREATE TABLE counter (next_oid INTEGER NOT NULL);
  CREATE TABLE role (oid INTEGER PRIMARY KEY, body BLOB NOT NULL);
  CREATE TABLE database (oid INTEGER PRIMARY KEY, name BLOB NOT NULL, owner INTEGER NOT NULL);
  CREATE TABLE schema (
    database INTEGER NOT NULL REFERENCES database ON DELETE CASCADE,
    oid INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (database, oid));
  CREATE TABLE relation (
    oid INTEGER PRIMARY KEY,
    database INTEGER NOT NULL REFERENCES database ON DELETE CASCADE, body BLOB NOT NULL);
  CREATE TABLE file (
    id INTEGER PRIMARY KEY, relation INTEGER NOT NULL REFERENCES relation ON DELETE CASCADE,
    name BLOB NOT NULL, body BLOB NOT NULL, UNIQUE (relation, name));
  CREATE TABLE deleted_rows (
    file INTEGER PRIMARY KEY REFERENCES file ON DELETE CASCADE, body BLOB NOT NULL);
  CREATE TABLE comment (
    database INTEGER NOT NULL REFERENCES database ON DELETE CASCADE, object INTEGER NOT NULL,
    field INTEGER NOT NULL, text BLOB NOT NULL, PRIMARY KEY (database, object, field));
  CREATE TABLE sequence_position (  -- Written at once, so its relation may never be committed.
    relation INTEGER NOT NULL, counter INTEGER NOT NULL, value INTEGER NOT NULL,
    used INTEGER NOT NULL, PRIMARY KEY (relation, counter));
)";

struct StoredRelation {
  Relation relation;
  DistributionKind distribution = DistributionKind::kRoundRobin;
  std::vector<FieldId> hash_keys;
  std::optional<SequenceDefinition> sequence;

  static auto Fields(auto& self) {
    auto& r = self.relation;
    return std::tie(r.oid, r.schema, r.name, r.kind, r.owner, r.columns, r.definition,
                    r.dependencies, r.used_columns, r.last_field, r.rules, self.distribution,
                    self.hash_keys, self.sequence);
  }
};

template <typename T>
std::string Encode(const T& item) {
  ByteWriter writer;
  writer.Write(item);
  ByteWriter seal;
  seal.Write(Chunk::Of(writer.bytes()));
  return seal.Finish() + writer.Finish();
}

template <typename T>
T Decode(std::string_view bytes, std::string_view what = "an entry") {
  ByteReader reader(bytes);
  const auto seal = reader.Read<Chunk>();
  if (seal.checksum != Chunk::Of(reader.rest()).checksum) {
    throw SqlError(SqlState::kDataCorrupted,
                   "the metastore is damaged: the checksum of {} does not match", what);
  }
  return reader.Read<T>();
}

std::string EncodeRelation(const Relation& relation) {
  StoredRelation stored{relation};
  if (relation.table != nullptr) {
    stored.distribution = relation.table->shape.distribution;
    stored.hash_keys = relation.table->shape.hash_keys;
  }
  if (relation.sequence != nullptr) stored.sequence = relation.sequence->definition();
  return Encode(stored);
}

void Store(const change::CreateRole& change, Sqlite& sqlite) {
  sqlite.Run("INSERT INTO role VALUES (?, ?)", {change.role.oid, Encode(change.role)});
}

void Store(const change::CreateDatabase& change, Sqlite& sqlite) {
  const Database& database = change.database;
  sqlite.Run("INSERT INTO database VALUES (?, ?, ?)",
             {database.oid, database.name, database.owner});
}

void Store(const change::DropDatabase& change, Sqlite& sqlite) {
  sqlite.Run("DELETE FROM database WHERE oid = ?", {change.database});
}

void Store(const change::CreateSchema& change, Sqlite& sqlite) {
  sqlite.Run("INSERT INTO schema VALUES (?, ?, ?)",
             {change.database, change.schema.oid, Encode(change.schema)});
}

void Store(const change::RenameSchema& change, Sqlite& sqlite) {
  Schema schema;
  sqlite.Run("SELECT body FROM schema WHERE database = ? AND oid = ?",
             {change.database, change.schema},
             [&](const Sqlite::Row& row) { schema = Decode<Schema>(row.Bytes(0)); });
  schema.name = change.name;
  sqlite.Run("REPLACE INTO schema VALUES (?, ?, ?)", {change.database, schema.oid, Encode(schema)});
}

void DeleteComments(Oid database, Oid object, Sqlite& sqlite) {
  sqlite.Run("DELETE FROM comment WHERE database = ? AND object = ?", {database, object});
}

void Store(const change::SetComment& change, Sqlite& sqlite) {
  const auto& [object, field, text] = change.comment;
  if (text.empty()) {
    sqlite.Run("DELETE FROM comment WHERE database = ? AND object = ? AND field = ?",
               {change.database, object, field});
  } else {
    sqlite.Run("REPLACE INTO comment VALUES (?, ?, ?, ?)", {change.database, object, field, text});
  }
}

void Store(const change::DropSchema& change, Sqlite& sqlite) {
  DeleteComments(change.database, change.schema, sqlite);
  sqlite.Run("DELETE FROM schema WHERE database = ? AND oid = ?", {change.database, change.schema});
}

void Store(const change::CreateRelation& change, Sqlite& sqlite) {
  sqlite.Run("INSERT INTO relation VALUES (?, ?, ?)",
             {change.relation.oid, change.database, EncodeRelation(change.relation)});
}

void Store(const change::AlterRelation& change, Sqlite& sqlite) {
  const Relation& relation = change.relation;
  sqlite.Run("UPDATE relation SET body = ? WHERE oid = ?",
             {EncodeRelation(relation), relation.oid});
  if (relation.sequence != nullptr) {  // Those from before a restart.
    sqlite.Run("DELETE FROM sequence_position WHERE relation = ? AND counter < ?",
               {relation.oid, relation.sequence->definition().counter});
  }
  for (FieldId id = 1; id <= relation.last_field; ++id) {
    if (std::ranges::binary_search(relation.columns, id, {}, &Field::id)) continue;
    Store(change::SetComment{change.database, {relation.oid, id}}, sqlite);
  }
}

void Store(const change::DropRelations& change, Sqlite& sqlite) {
  for (const Oid oid : change.relations) {
    sqlite.Run("DELETE FROM relation WHERE oid = ?", {oid});
    sqlite.Run("DELETE FROM sequence_position WHERE relation = ?", {oid});
    DeleteComments(change.database, oid, sqlite);
  }
}

void Store(const change::AddFiles& change, Sqlite& sqlite) {
  for (const auto& file : change.files) {
    sqlite.Run("INSERT INTO file (relation, name, body) VALUES (?, ?, ?)",
               {change.table, file->name, Encode(*file)});
  }
}

void Store(const change::DeleteRows& change, Sqlite& sqlite) {
  for (const FileRows& entry : change.rows) {
    int64_t id = 0;
    uint64_t file_rows = 0;
    RowSet deleted = entry.rows;
    sqlite.Run("SELECT id, body FROM file WHERE relation = ? AND name = ?",
               {change.table, entry.file}, [&](const Sqlite::Row& row) {
                 id = row.Integer(0);
                 file_rows = Decode<DataFile>(row.Bytes(1)).rows;
               });
    sqlite.Run("SELECT body FROM deleted_rows WHERE file = ?", {id}, [&](const Sqlite::Row& row) {
      deleted = deleted.Union(Decode<RowSet>(row.Bytes(0)));
    });
    if (deleted.size() == file_rows) {
      sqlite.Run("DELETE FROM file WHERE id = ?", {id});
    } else {
      sqlite.Run("REPLACE INTO deleted_rows VALUES (?, ?)", {id, Encode(deleted)});
    }
  }
}

void Store(const change::ReplaceFiles& change, Sqlite& sqlite) {
  int64_t id = INT64_MAX;
  for (const auto& file : change.files) {
    sqlite.Run("DELETE FROM file WHERE relation = ? AND name = ? RETURNING id",
               {change.table, file->name},
               [&](const Sqlite::Row& row) { id = std::min(id, row.Integer(0)); });
  }
  sqlite.Run("INSERT INTO file VALUES (?, ?, ?, ?)",
             {id, change.table, change.merged->name, Encode(*change.merged)});
  if (change.deleted.size() == 0) return;
  sqlite.Run("INSERT INTO deleted_rows VALUES (?, ?)", {id, Encode(change.deleted)});
}

void Store(const change::Truncate& change, Sqlite& sqlite) {
  sqlite.Run("DELETE FROM file WHERE relation = ?", {change.table.oid});
}

}  // namespace

void Metastore::Create(const std::string& path) {
  Sqlite(path).RunScript(
      fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}"
                  "INSERT INTO counter VALUES ({}); COMMIT",
                  kApplicationId, kFormatVersion, kTables, kFirstUserOid));
}

Metastore::Metastore(const std::string& path) : sqlite_(path) {
  if (sqlite_.ReadInteger("PRAGMA application_id") != kApplicationId) {
    throw SqlError(SqlState::kDataCorrupted, "\"{}\" is not a Threescore metastore", path);
  }
  if (const int64_t format = sqlite_.ReadInteger("PRAGMA user_version"); format > kFormatVersion) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "metastore \"{}\" has format {}, but this server reads only up to format {}",
                   path, format, kFormatVersion)
        .Hint("Use a newer release of Threescore.");
  }
  sqlite_.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = 1");
  // Before anything is believed: the files that it does not list are about to be removed.
  sqlite_.Run(
      "SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok' UNION ALL "
      "SELECT 'a row of ' || \"table\" || ' has no ' || parent FROM pragma_foreign_key_check",
      {}, [&](const Sqlite::Row& row) {
        throw SqlError(SqlState::kDataCorrupted, "metastore \"{}\" is damaged: {}", path,
                       row.Bytes(0));
      });
  next_oid_ = sqlite_.ReadInteger("SELECT next_oid FROM counter");
}

std::vector<Change> Metastore::Load(const Database& blank,
                                    const std::function<FileList::value_type(DataFile)>& adopt) {
  using Row = Sqlite::Row;
  std::vector<Change> changes;
  sqlite_.Run("SELECT body FROM role", {}, [&](const Row& row) {
    changes.emplace_back(change::CreateRole{Decode<Role>(row.Bytes(0))});
  });
  sqlite_.Run("SELECT oid, name, owner FROM database", {}, [&](const Row& row) {
    Database database = blank;
    database.oid = row.Integer(0);
    database.name = row.Bytes(1);
    database.owner = row.Integer(2);
    changes.emplace_back(change::CreateDatabase{std::move(database)});
  });
  sqlite_.Run("SELECT database, body FROM schema", {}, [&](const Row& row) {
    changes.emplace_back(
        change::CreateSchema{static_cast<Oid>(row.Integer(0)), Decode<Schema>(row.Bytes(1))});
  });

  std::unordered_map<Oid, FileList> files;
  sqlite_.Run("SELECT relation, body, name FROM file ORDER BY id", {}, [&](const Row& row) {
    const std::string what = fmt::format("the entry for file \"{}\"", row.Bytes(2));
    files[row.Integer(0)].push_back(adopt(Decode<DataFile>(row.Bytes(1), what)));
  });

  std::unordered_map<Oid, std::vector<FileRows>> deleted;
  sqlite_.Run("SELECT relation, name, deleted_rows.body FROM deleted_rows JOIN file ON id = file",
              {}, [&](const Row& row) {
                deleted[row.Integer(0)].push_back(
                    {std::string(row.Bytes(1)), Decode<RowSet>(row.Bytes(2))});
              });

  sqlite_.Run("DELETE FROM sequence_position WHERE relation NOT IN (SELECT oid FROM relation)");
  std::unordered_map<Oid, SequencePosition> positions;
  sqlite_.Run("SELECT counter, value, used FROM sequence_position", {}, [&](const Row& row) {
    positions[row.Integer(0)] = {row.Integer(1), row.Integer(2) != 0};
  });

  // A relation may name younger ones, so it gets its dependencies once all exist.
  std::vector<Change> later;
  sqlite_.Run("SELECT database, body FROM relation", {}, [&](const Row& row) {
    const Oid database = row.Integer(0);
    auto [relation, distribution, hash_keys, sequence] = Decode<StoredRelation>(row.Bytes(1));
    if (relation.kind == RelationKind::kTable) {
      relation.table = std::make_shared<TableVersion>(TableVersion{
          {relation.oid, relation.name, relation.columns, distribution, std::move(hash_keys)}});
      later.emplace_back(
          change::AddFiles{database, relation.oid, relation.name, std::move(files[relation.oid])});
      later.emplace_back(change::DeleteRows{database, relation.oid, relation.name,
                                            std::move(deleted[relation.oid])});
    } else if (sequence) {
      const auto position = positions.try_emplace(sequence->counter, sequence->start).first;
      relation.sequence = std::make_shared<Sequence>(*sequence, position->second);
    }
    if (!relation.dependencies.empty()) {
      later.emplace_back(change::AlterRelation{database, relation});
      relation.dependencies.clear();
      relation.used_columns.clear();
    }
    changes.emplace_back(change::CreateRelation{database, std::move(relation)});
  });
  std::ranges::move(later, std::back_inserter(changes));
  sqlite_.Run("SELECT database, object, field, text FROM comment", {}, [&](const Row& row) {
    changes.emplace_back(
        change::SetComment{static_cast<Oid>(row.Integer(0)),
                           {static_cast<Oid>(row.Integer(1)), static_cast<FieldId>(row.Integer(2)),
                            std::string(row.Bytes(3))}});
  });
  return changes;
}

void Metastore::SavePosition(const Relation& sequence, SequencePosition position, Oid next_oid) {
  Write(next_oid, [&] {
    sqlite_.Run("REPLACE INTO sequence_position VALUES (?, ?, ?, ?)",
                {sequence.oid, sequence.sequence->definition().counter, position.value,
                 static_cast<int64_t>(position.used)});
  });
}

void Metastore::Commit(std::span<const Change> changes, Oid next_oid) {
  Write(next_oid, [&] {
    for (const Change& change : changes) {
      std::visit([&](const auto& alternative) { Store(alternative, sqlite_); }, change);
    }
  });
}

void Metastore::Write(Oid next_oid, const std::function<void()>& body) {
  const std::lock_guard lock(mutex_);
  next_oid = std::max(next_oid, next_oid_);
  sqlite_.Atomically([&] {
    body();
    if (next_oid != next_oid_) sqlite_.Run("UPDATE counter SET next_oid = ?", {next_oid});
  });
  next_oid_ = next_oid;
}

}  // namespace threescore
