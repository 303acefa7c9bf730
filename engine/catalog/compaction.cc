#include "engine/catalog/compaction.h"

#include <absl/cleanup/cleanup.h>

#include <exception>
#include <thread>
#include <unordered_set>

#include "engine/base/serial.h"
#include "engine/catalog/catalog_store.h"
#include "engine/storage/file_merge.h"

namespace threescore {
namespace {

using namespace std::chrono_literals;

// Enough to get a turn in a stream of short transactions.
constexpr std::chrono::milliseconds kPatience = 100ms;

bool IsUrgent(const FileList& merge) { return merge.size() >= 256; }

std::string BytesOf(const TableShape& shape) {
  ByteWriter writer;
  writer.Write(shape);
  return writer.Finish();
}

FileList::value_type Build(CatalogStore& store, const TableVersion& version, const FileList& files,
                           MemoryAccount& memory, const Cancellation& cancellation) {
  FileTracker::Writing writing(store.files());
  auto merged = store.files().Adopt(store.storage().Merge(version, files, memory, cancellation));
  writing.Complete();
  return merged;
}

class Compaction {
 public:
  Compaction(CatalogStore& store, Oid database, Oid table, MemoryAccount& memory,
             const Cancellation& cancellation)
      : store_(store),
        database_(database),
        table_(table),
        memory_(memory),
        cancellation_(cancellation) {}

  CompactionOutcome Run(MergeEffort effort) {
    using enum CompactionOutcome;
    const TablePtr version = In(*store_.Snapshot());
    if (version == nullptr) return kDone;
    const auto none = [](const DataFile&) { return false; };
    const std::vector<FileList> due = ChooseMerges(*version, effort, memory_, none);
    if (due.empty()) return kDone;
    const auto pinned = PinnedFiles(std::ranges::any_of(due, IsUrgent) ? kPatience : 0ms);
    const std::vector<FileList> possible = ChooseMerges(
        *version, effort, memory_, [&](const DataFile& file) { return pinned.contains(&file); });
    // Behind a long transaction, it would build its files in vain.
    if (LockManager::Owner probe(store_.locks()); !possible.empty() && !Lock(probe)) return kGaveUp;

    std::exception_ptr error;
    for (const FileList& files : possible) {
      try {
        if (!Merge(*version, files)) return kGaveUp;
      } catch (const SqlError&) {
        cancellation_.Check();
        error = std::current_exception();
      }
    }
    if (error) std::rethrow_exception(error);
    return possible == due ? kDone : kPinned;
  }

 private:
  using TablePtr = std::shared_ptr<const TableVersion>;

  TablePtr In(const Catalog& catalog) const {
    const Database* database = catalog.databases.Find(database_);
    const Relation* relation = database != nullptr ? database->relations.Find(table_) : nullptr;
    return relation != nullptr ? relation->table : nullptr;
  }

  std::unordered_set<const DataFile*> PinnedFiles(std::chrono::milliseconds age) const {
    std::unordered_set<const DataFile*> pinned;
    for (const auto& catalog : store_.pins().List(age)) {
      const TablePtr version = In(*catalog);
      if (version == nullptr) continue;
      for (const auto& file : version->files) pinned.insert(file.get());
    }
    return pinned;
  }

  bool IsAnyPinned(const FileList& files) const {
    const auto pinned = PinnedFiles(0ms);
    return std::ranges::any_of(files,
                               [&](const auto& file) { return pinned.contains(file.get()); });
  }

  bool Lock(LockManager::Owner& locks) const {
    return locks.Acquire({table_, LockMode::kMoveRows}, kPatience, cancellation_) ==
           LockManager::Outcome::kGranted;
  }

  bool Merge(const TableVersion& then, const FileList& files) {
    const FileList::value_type merged = Build(store_, then, files, memory_, cancellation_);

    std::unique_lock<std::shared_mutex> no_new_pins;
    if (IsUrgent(files)) {
      no_new_pins = store_.pins().Exclude();
      const auto deadline = std::chrono::steady_clock::now() + kPatience;
      while (IsAnyPinned(files)) {
        if (std::chrono::steady_clock::now() >= deadline) return false;
        std::this_thread::sleep_for(1ms);
      }
    }
    LockManager::Owner locks(store_.locks());
    if (!Lock(locks)) return false;
    const TablePtr now = In(*store_.Snapshot());
    if (now == nullptr || BytesOf(now->shape) != BytesOf(then.shape)) return false;
    const RowSet deleted = DeletedSinceMerge(files, then, *now);
    if (deleted.size() > merged->rows / 2) return false;

    if (!no_new_pins) no_new_pins = store_.pins().Exclude();
    if (IsAnyPinned(files)) return false;
    const Change change =
        change::ReplaceFiles{database_, table_, then.shape.name, files, merged, deleted};
    try {
      store_.Commit({&change, 1});
    } catch (const SqlError& error) {
      // Dropping a whole database takes no lock on its tables.
      if (error.state() == SqlState::kSerializationFailure) return false;
      throw;
    }
    return true;
  }

  CatalogStore& store_;
  const Oid database_, table_;
  MemoryAccount& memory_;
  const Cancellation& cancellation_;
};

}  // namespace

CompactionOutcome CompactTable(CatalogStore& store, Oid database, Oid table, MergeEffort effort,
                               MemoryAccount& memory, const Cancellation& cancellation) {
  const absl::Cleanup collect = [&] { store.files().Collect(); };
  return Compaction(store, database, table, memory, cancellation).Run(effort);
}

FileList MergeInlineFiles(CatalogStore& store, const TableShape& shape, const FileList& files,
                          MemoryAccount& memory, const Cancellation& cancellation) {
  const TableVersion version{shape, files};
  const auto is_stored = [](const DataFile& file) { return file.contents.empty(); };
  FileList result = files;
  for (const FileList& run : ChooseMerges(version, MergeEffort::kBusy, memory, is_stored)) {
    const auto first = std::ranges::find(result, run.front());
    *first = Build(store, version, run, memory, cancellation);
    result.erase(first + 1, first + std::ssize(run));
  }
  return result;
}

}  // namespace threescore
