#pragma once

#include <algorithm>
#include <vector>

#include "engine/functions/aggregates/accumulators.h"

namespace threescore {

// A sum whose state for each group is one value of the result's type.
template <typename T>
class PlainSum : public StrictAccumulator {
 public:
  Vector Finish(size_t group_count) final {
    Resize(group_count);
    Vector result = Vector::Allocate(LayoutOf<T>(), group_count);
    std::ranges::copy(sums_, result.mutable_values<T>());
    result.nulls = NullsWhereZero(seen_);
    Resize(0);
    return result;
  }

  size_t MemoryBytes() const final { return CapacityBytes(sums_, seen_); }

 protected:
  explicit PlainSum(T zero) : zero_(zero) {}

  // Notes that these groups have rows, and gives all groups' sums to add to.
  std::vector<T>& SumsFor(const Groups& groups) {
    Resize(groups.count());
    MarkNewGroups(groups, 1, seen_, seen_groups_);
    return sums_;
  }

 private:
  void Resize(size_t groups) {
    sums_.resize(groups, zero_);
    seen_.resize(groups);
    seen_groups_ = std::min(seen_groups_, groups);
  }

  T zero_;
  std::vector<T> sums_;
  std::vector<uint8_t> seen_;
  size_t seen_groups_ = 0;
};

}  // namespace threescore
