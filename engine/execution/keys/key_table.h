#pragma once

#include <span>
#include <vector>

#include "engine/base/worker_pool.h"
#include "engine/execution/keys/key_coder.h"
#include "engine/execution/keys/key_packing.h"
#include "engine/execution/keys/tag_table.h"
#include "engine/vector/selection.h"

namespace threescore {

// Tables and states number their rows in 32 bits, so with more they spill even if there is room.
inline constexpr size_t kMostUnspilledRows = (size_t{1} << 28) - kBatchRows;

// Numbers distinct keys from 0, in the order of their first rows. It is the heart of grouping,
// DISTINCT and joins. Keys have any number of columns of any type, and NULL is a value like others.
//
// Columns become integers (KeyCoder), which are packed into words (KeyPacking). How the words are
// looked up follows the data: not at all while they ascend, in an array while they are dense, and
// otherwise by hashing.
class KeyTable {
 public:
  struct Inserted {
    Vector ids;          // kInt8 or kInt32.
    Selection new_keys;  // The first row of each key that was added.
  };
  // What one thread remembers between calls of Find.
  using Finder = std::vector<DictionaryCodes>;

  KeyTable(std::span<const Type> types, double expected_keys);

  // Requires at least one row.
  Inserted Insert(std::span<const Vector> keys, size_t rows);

  // Fills an empty table in parallel. A key's number is then that of any one of its rows, so size()
  // counts the repeats too. Writes each row's, and returns how many keys there are.
  size_t InsertAll(std::span<const Vector> keys, size_t rows, WorkerPool& pool, int32_t* ids);

  // Call after the last Insert; then any threads may Find.
  void Seal();
  // kInt32 numbers, or kMissingKey.
  Vector Find(std::span<const Vector> keys, size_t rows, Finder& finder) const;

  size_t size() const { return keys_.size() / packing_.words(); }
  // Whether a look-up goes through a hash table that grows with the keys.
  bool hashes() const;
  size_t MemoryBytes() const;
  // About the most that it takes while so many more rows are inserted, and it is sealed.
  size_t PeakBytes(size_t rows) const;
  // Forgets the keys, but keeps what it learned of their ranges.
  void Clear();

 private:
  enum class Index : uint8_t { kNone, kArray, kHash };

  // A batch of packed keys: word w of row i is at [w * rows + i].
  struct Words {
    const uint32_t* data;
    size_t rows;
  };

  std::vector<Vector> Encode(std::span<const Vector> keys, bool add, Finder& finder) const;
  std::optional<Vector> FindInTinyArray(std::span<const Vector> codes, size_t rows) const;
  Selection InsertWords(Words words, int32_t* ids);
  Selection InsertRuns(Words words, const Selection& starts, int32_t* ids);
  Selection InsertAscending(Words words, const Selection& starts, int32_t* ids);
  Selection InsertEach(Words words, int32_t* ids);
  bool Ascends(Words words) const;

  void EnterShared(Words words, size_t first_id);
  void Repack(KeyPacking wider, size_t more_keys);
  void MakeRoom(size_t more_keys);
  void LookUp(Words words, const uint32_t* tags, int32_t* ids) const;
  std::shared_ptr<uint32_t> TagsOf(Words words) const;
  bool SameKey(Words words, size_t row, int32_t id) const;

  mutable std::vector<KeyCoder> coders_;  // Only Insert changes them.
  Finder own_finder_;
  KeyPacking packing_;
  size_t expected_keys_;
  std::vector<uint32_t> keys_;  // The words of each key, side by side.
  Index index_ = Index::kNone;
  std::vector<int32_t> array_;
  TagTable hashed_;
};

}  // namespace threescore
