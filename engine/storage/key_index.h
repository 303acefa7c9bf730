// Finds a file's rows by key. An index is a sorted array of entries, one for each row that has a
// key: the upper 40 bits of the key's HashKeys(), and then the row's number. So all types are
// searched alike, but a hit is only a candidate: compare the keys, and mind deleted rows.
//
// A file stores an index in pages, and its footer has the first hash of each. For `ints` see
// encoding/integers.h.
//
//   page := count:varint steps:ints(count - 1) rows:ints(count)    each hash less the one before
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/serial.h"
#include "engine/storage/column_file.h"

namespace threescore {

inline constexpr int kEntryRowBits = 24;
inline constexpr uint64_t kEntryRowMask = (uint64_t{1} << kEntryRowBits) - 1;
inline constexpr size_t kIndexPageEntries = 4096;

using IndexEntries = std::vector<uint64_t>;

constexpr uint64_t HashOfEntry(uint64_t entry) { return entry & ~kEntryRowMask; }
constexpr uint32_t RowOfEntry(uint64_t entry) { return entry & kEntryRowMask; }

// The keys of some rows.
struct KeyVectors {
  std::vector<Vector> columns;
  std::optional<Selection> rows;  // Which rows of a larger batch they belong to; otherwise all.
};

// Appends an entry for each key, but for one with a NULL unless `with_nulls`. The batch's rows are
// numbered from `first_row`.
void AddEntries(std::span<const Type> types, const KeyVectors& keys, bool with_nulls,
                uint32_t first_row, IndexEntries& entries);
void SortEntries(IndexEntries& entries);

void EncodeIndexPage(std::span<const uint64_t> entries, ByteWriter& writer);
// Throws XX001.
IndexEntries DecodeIndexPage(uint64_t first_hash, size_t file_rows, ByteReader& reader);

// Hashes to search for, in any number of indexes.
class SoughtHashes {
 public:
  // Takes sorted entries, and ignores their rows.
  explicit SoughtHashes(IndexEntries entries);

  std::span<const uint64_t> hashes() const { return hashes_; }
  // Requires many hashes.
  bool MayContain(uint64_t entry) const {
    const uint64_t bit = entry >> kEntryRowBits & (filter_.size() * 64 - 1);
    return (filter_[bit / 64] >> bit % 64 & 1) != 0;
  }
  bool are_many() const { return !filter_.empty(); }

 private:
  IndexEntries hashes_;  // Sorted, no repeats.
  std::vector<uint64_t> filter_;
};

// Thread safe.
class KeyIndex {
 public:
  using Page = std::shared_ptr<const IndexEntries>;

  KeyIndex(std::vector<uint64_t> first_hashes, std::function<Page(size_t)> read_page)
      : first_hashes_(std::move(first_hashes)), read_page_(std::move(read_page)) {}
  explicit KeyIndex(IndexEntries sorted);

  // Appends the entries from `least` to `greatest`, in order.
  void Collect(uint64_t least, uint64_t greatest, IndexEntries& found) const;
  // Appends the entries that have one of the hashes, in order. Gives up, with false, soon after
  // `found` has more than `most`.
  bool Find(const SoughtHashes& sought, IndexEntries& found, size_t most = SIZE_MAX) const;

 private:
  size_t FirstPageFor(uint64_t hash) const;

  std::vector<uint64_t> first_hashes_;
  std::function<Page(size_t)> read_page_;
};

// Whether a file is so small that it stores no index, since working one out is quick.
constexpr bool DerivesIndexes(uint64_t file_rows) { return file_rows <= 16384; }

// How to get the keys of a file's rows.
struct KeyDefinition {
  KeyDefinition() = default;
  KeyDefinition(const TableShape& shape, const KeyColumns& columns);

  std::optional<KeyColumns> stored;  // If the keys are just these fields of all rows.
  std::string name;                  // Tells it from any other definition for the same files.
  std::vector<Field> inputs;
  // From a batch of `inputs`. If unset, they are the keys. Thread safe.
  std::function<KeyVectors(const Batch&)> compute;
  std::vector<Type> types;
  bool with_nulls = false;
};

// Works out the entries from the file's columns.
IndexEntries DeriveEntries(const ColumnFile& file, const RowSet* deleted, const KeyDefinition& key);
// The stored index, or else a derived one. It must not outlive the file.
std::shared_ptr<const KeyIndex> IndexOf(const ColumnFile& file, const RowSet* deleted,
                                        const KeyDefinition& key);
// The key of a row that has one.
std::vector<Value> KeyOfRow(const ColumnFile& file, uint32_t row, const KeyDefinition& key);

}  // namespace threescore
