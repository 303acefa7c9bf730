#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/plan/plan.h"
#include "engine/storage/column_file.h"

namespace threescore {

// What a sort with a limit tells the scan that its first key comes from. The scan reads the zones
// with the earliest values first, and stops at those whose rows would all come too late. Values
// are compared as ranks: integers that ascend in the sort's order. Thread safe.
class TopCutoff {
 public:
  explicit TopCutoff(const SortKey& key) : key_(key) {}

  ColumnId column() const { return key_.column; }
  // For each zone of a file, a rank that none of its rows is before.
  std::vector<int64_t> EarliestRanks(const ColumnFile& file, const Field& field) const;

  // The sort has all the rows that it needs, up to one with this key.
  void Tighten(const Value& last);
  bool IsTooLate(int64_t rank) const { return rank > last_rank_.load(std::memory_order_relaxed); }

 private:
  int64_t RankOf(int64_t value) const { return key_.descending ? ~value : value; }
  int64_t NullRank() const { return key_.nulls_first ? INT64_MIN : INT64_MAX; }

  SortKey key_;
  std::atomic<int64_t> last_rank_ = INT64_MAX;
};

}  // namespace threescore
