#include "engine/session/check.h"

#include "engine/catalog/catalog_store.h"
#include "engine/session/system_modules.h"
#include "engine/storage/file_check.h"

namespace threescore {
namespace {

// For the key columns of one file at a time.
constexpr size_t kCacheBytes = size_t{64} << 20;

// The catalog is opened over this, and so finds nothing to clean up.
class EmptyStore final : public FileStore {
 public:
  void Write(const std::string&, std::span<const std::string>) override { CHECK(false); }
  size_t Read(const std::string&, uint64_t, std::span<char>) override { return 0; }
  void Remove(const std::string&) override {}
  std::vector<std::string> List() override { return {}; }
};

void VerifyDeletedRows(const DataFile& file, const TableVersion& table) {
  const RowSet* deleted = table.DeletedIn(file);
  if (deleted == nullptr || deleted->CountIn(0, file.rows) == deleted->size()) return;
  throw SqlError(SqlState::kDataCorrupted, "rows that it lacks are listed as deleted");
}

void CheckTable(const Database& database, const Relation& relation, FileStore& store,
                Storage& storage, CheckReport& report) {
  ++report.tables;
  for (const auto& file : relation.table->files) {
    ++report.files;
    report.bytes += file->bytes;
    try {
      VerifyFile(*file, store);
      VerifyDeletedRows(*file, *relation.table);
      VerifyIndexes(*storage.Open(*file), relation.table->shape);
    } catch (const SqlError& error) {
      report.problems.push_back(fmt::format("table {}.{}.{}, file \"{}\": {}", database.name,
                                            database.schemas.Find(relation.schema)->name,
                                            relation.name, file->name, error.message()));
    }
  }
}

}  // namespace

CheckReport CheckWarehouse(const std::string& data_directory, const std::string& files_directory) {
  DataDirectory::RequireWarehouse(data_directory);
  MemoryAccount memory(SIZE_MAX);
  const CatalogStore catalog(data_directory, SystemRelations(), {}, memory,
                             std::make_shared<EmptyStore>());
  const std::shared_ptr<FileStore> store = OpenDirectoryStore(
      files_directory.empty() ? catalog.directory().files_path() : files_directory);
  MemoryAccount cache_memory(kCacheBytes);
  Storage storage(store, cache_memory, /*inline_bytes=*/0);
  CheckReport report;
  catalog.Snapshot()->databases.ForEach([&](const Database& database) {
    database.relations.ForEach([&](const Relation& relation) {
      if (relation.table != nullptr) CheckTable(database, relation, *store, storage, report);
    });
  });
  return report;
}

}  // namespace threescore
