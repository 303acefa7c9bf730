#pragma once

#include <span>
#include <vector>

#include "engine/execution/keys/key_table.h"
#include "engine/vector/batch.h"

namespace threescore {

struct JoinKeyColumn {
  size_t position = 0;  // In the build rows.
  Type type;
  bool nulls_equal = false;
};

// The build rows of a join, or of one distribution of it, found by key. With no keys, every row
// matches. Threads share it.
class JoinTable {
 public:
  // `poll` is called now and then, with the bytes that the next part of the work needs in all.
  // With a pool it may use all threads, and then some numbers of keys have no rows.
  JoinTable(Batch rows, std::span<const JoinKeyColumn> keys, WorkerPool* pool,
            const std::function<void(size_t)>& poll);

  const Batch& rows() const { return rows_; }
  // Whether some row can match nothing because its key is NULL.
  bool has_null_key() const { return has_null_key_; }
  size_t MemoryBytes() const;

  // The number of each probe row's key, as kInt32, or kMissingKey.
  Vector Find(std::span<const Vector> keys, size_t rows, KeyTable::Finder& finder) const {
    return keys_.Find(keys, rows, finder);
  }
  // Whether each key has one row, whose number is the key's.
  bool keys_are_rows() const { return starts_.empty(); }
  int32_t key_count() const { return static_cast<int32_t>(keys_.size()); }
  size_t most_rows_per_key() const { return most_rows_per_key_; }
  // Requires !keys_are_rows(). kReadableRows more numbers may be read past the end.
  static constexpr size_t kReadableRows = 8;
  std::span<const uint32_t> RowsOf(int32_t key) const {
    return {&rows_by_key_[starts_[key]], starts_[key + 1] - starts_[key]};
  }

  // For joins that keep build rows: a byte per row, set once the row has matched.
  void TrackMatches();
  void MarkMatched(std::span<const uint32_t> rows);
  bool IsMatched(uint32_t row) const;
  // Requires that all probing is done.
  Selection Rows(bool matched) const;

 private:
  size_t InsertInBatches(const Batch& keys, int32_t* ids, const std::function<void(size_t)>& poll);

  Batch rows_;
  KeyTable keys_;
  bool has_null_key_ = false;
  size_t most_rows_per_key_ = 1;
  std::vector<uint32_t> starts_, rows_by_key_;
  std::shared_ptr<uint8_t> matched_;
};

}  // namespace threescore
