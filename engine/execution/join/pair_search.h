// Lists the pairs to test for a join in which a key has many build rows, so that trying all could
// take quadratic time. It leaves out those that fail the join's bounds, and stops early for a probe
// row that needs only one match.
#pragma once

#include <optional>

#include "engine/execution/join/range_index.h"
#include "engine/expression/evaluator.h"

namespace threescore {

// With no more rows than this in any key, it is quickest to try them all.
inline constexpr size_t kFewRowsPerKey = 16;

struct Pairs {
  Selection probe, build;
};

// Null if a bound cannot be computed for some row. That is an error only if the row has a pair.
std::unique_ptr<RangeIndex> TryToIndex(const JoinTable& table, std::span<const JoinBound> bounds,
                                       std::span<const ColumnId> columns,
                                       const Environment& environment,
                                       const std::function<void()>& poll);

class PairSearch {
 public:
  PairSearch(std::span<const JoinBound> bounds, std::span<const ColumnId> probe_columns,
             const Environment& environment);

  // `index` may be null. If `decided` is not, a row is given up once its byte there is set.
  void Start(const Batch& probe, const Selection& hits, const int32_t* keys, const JoinTable& table,
             const RangeIndex* index, const uint8_t* decided);
  bool done() const { return open_.empty(); }
  // At most kBatchRows.
  Pairs Next();

 private:
  Evaluator limits_;
  const RangeIndex* index_ = nullptr;
  const uint32_t* unindexed_rows_ = nullptr;
  const uint8_t* decided_ = nullptr;
  // In each pass over these, a row gets a larger quota of pairs.
  std::vector<Candidates> open_;
  size_t next_ = 0, quota_ = 0;
};

}  // namespace threescore
