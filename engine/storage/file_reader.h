#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/storage/cache.h"
#include "engine/storage/column_file.h"
#include "engine/storage/column_summary.h"
#include "engine/storage/dictionary_pool.h"
#include "engine/storage/encoding/value_lists.h"
#include "engine/storage/file_format.h"
#include "engine/storage/file_store.h"
#include "engine/storage/key_index.h"

namespace threescore {

// What the open files of a node share.
struct ReadContext {
  ReadContext(std::shared_ptr<FileStore> store, MemoryAccount& memory)
      : store(std::move(store)), cache(memory) {}

  std::shared_ptr<FileStore> store;
  Cache cache;
  DictionaryPool dictionaries;
};

// An open column file. Opening reads the footer; all else is read when it is first asked for. A
// field that the file lacks has its `absent` value, but tuple ids are then counted.
class FileReader final : public ColumnFile {
 public:
  // `slot` is where the cache holds the reader itself, which it should for as long as its blocks.
  FileReader(std::shared_ptr<ReadContext> context, const DataFile& file,
             std::weak_ptr<Cache::Slot> slot);

  std::span<const Zone> zones() const override { return zones_; }
  bool Holds(const Field& field) const override { return FindColumn(field) != nullptr; }
  const ZoneMap& zone_map(const Field& field) const override;
  Vector Read(size_t block, const Field& field) const override;
  void Prefetch(size_t block, const Field& field) const override;
  void PrefetchDigests(const Field& field) const override;
  std::shared_ptr<const KeyIndex> StoredIndex(const KeyColumns& key) const override;
  std::shared_ptr<const KeyIndex> DerivedIndex(
      const std::string& name, const std::function<std::vector<uint64_t>()>& make) const override;

  // A hint that the file will be opened.
  static void PrefetchFooter(const DataFile& file, FileStore& store);
  // Not cached. `sampled` is a start of the file's sample, from DrawSample().
  ColumnSummary Summarize(const Field& field, const Selection& sampled) const;
  // About the most that it will hold, without the blocks.
  size_t MemoryBytes() const;

 private:
  // Set once, by whichever thread is first.
  template <typename T>
  class Lazy {
   public:
    template <typename Make>
    const T& Get(const Make& make) const;
    bool ready() const { return ready_; }

   private:
    mutable std::atomic<bool> ready_ = false;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const T> value_;
  };

  struct Column {
    StoredColumn stored;
    std::unique_ptr<Cache::Slot[]> blocks;
    Lazy<std::shared_ptr<const Vector>> dictionary;
    Lazy<ValueLists> lists;
    std::vector<const Column*> sources;  // The key of its lists, or the operands of its formula.
    Lazy<ZoneMap> zone_map;
  };

  struct Index {
    StoredKeyIndex stored;
    std::unique_ptr<Cache::Slot[]> pages;
    Lazy<KeyIndex> index;
  };

  template <typename Action>
  auto NamingTheFile(const Action& action) const;
  template <typename Decode>
  auto DecodeChunk(const Chunk& chunk, const Decode& decode) const;
  std::shared_ptr<char> ReadBytes(uint64_t offset, size_t bytes) const;
  void PrefetchChunk(const Chunk& chunk) const;
  Footer ReadFooter(const DataFile& file) const;
  void AdoptColumns(std::vector<StoredColumn> stored);
  const Column* FindStored(FieldId field) const;
  const Column* FindColumn(const Field& field) const;
  void PrefetchBlock(const Column& column, size_t block) const;
  Vector CachedBlock(const Column& column, size_t block, const Type& type) const;
  Vector DecodeBlock(const Column& column, size_t block, const Type& type) const;
  std::vector<ZoneBounds> FindZoneBounds(const Field& field) const;
  KeyIndex::Page ReadPage(const Index& index, size_t page) const;

  const std::shared_ptr<ReadContext> context_;
  const std::weak_ptr<Cache::Slot> slot_;
  const std::string name_;
  const std::string contents_;  // Of an inline file.
  const size_t rows_;
  const int64_t first_tuple_id_;
  std::vector<Zone> zones_;
  std::vector<uint32_t> block_rows_;
  std::vector<Column> columns_;
  std::vector<Index> indexes_;
  mutable std::mutex derived_mutex_;
  mutable std::map<std::string, Cache::Slot> derived_indexes_;
  mutable std::mutex absent_mutex_;
  mutable std::unordered_map<std::string, ZoneMap> absent_zone_maps_;
};

}  // namespace threescore
