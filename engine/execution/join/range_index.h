// Finds the build rows of a join that may satisfy its bounds, without trying the others.
//
// The rows of each key are sorted by the first bounded expression, so its bounds are two binary
// searches. For a second expression, a tree holds the highest code in each run of rows, and runs
// that cannot reach the bound are skipped. So `r.start <= l.t AND r.stop > l.t` costs a logarithm
// for each probe row and each match. It may give rows that do not match, but never misses one that
// does.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/execution/join/join_table.h"
#include "engine/execution/join/order_codes.h"
#include "engine/plan/plan.h"

namespace threescore {

// What is left to try for one probe row: places in a list of build rows.
struct Candidates {
  uint32_t probe_row = 0, next = 0, end = 0;
  int64_t floor = INT64_MIN;  // For the codes of the second expression.
};

// Threads share it.
class RangeIndex {
 public:
  // `values` has the build side of each bound, for all of the table's rows.
  RangeIndex(const JoinTable& table, std::span<const JoinBound> bounds,
             std::span<const Vector> values, const std::function<void()>& poll);

  // Takes the probe rows that found a key, each row's key, and the probe side of each bound for the
  // former. With no `limits`, every row of a key is a candidate.
  std::vector<Candidates> Find(const Selection& hits, const int32_t* keys,
                               std::span<const Vector> limits) const;
  // Writes up to `room` build rows, and returns how many.
  size_t Take(Candidates& candidates, size_t room, uint32_t* rows) const;

  size_t MemoryBytes() const;

 private:
  void Sort(const JoinTable& table, std::span<const Vector> values,
            const std::function<void()>& poll);
  void BuildTree(const Vector& values);
  // The first place from `place` on whose second code reaches `floor`, or one from `end` on.
  size_t Skip(size_t place, size_t end, int64_t floor) const;

  std::span<const JoinBound> bounds_;
  size_t first_bounds_ = 1;  // How many are on the first expression.
  std::vector<OrderCoder> coders_;
  std::vector<uint32_t> starts_, rows_;  // Without the rows in which an expression is NULL.
  std::vector<int64_t> codes_;
  // The second expression's codes, inverted for an upper bound; then their highest in ever longer
  // runs.
  std::vector<std::vector<int64_t>> levels_;
  std::vector<int64_t> highest_so_far_;  // Within each key.
};

}  // namespace threescore
