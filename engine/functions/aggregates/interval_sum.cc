// The sum of intervals, field by field.
#include <algorithm>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/types/limits.h"

namespace threescore {
namespace {

class IntervalSum final : public StrictAccumulator {
 public:
  Vector Finish(size_t group_count) override {
    Resize(group_count);
    Vector result = Vector::Allocate(Layout::kInterval, group_count);
    std::ranges::copy(sums_, result.mutable_values<Interval>());
    result.nulls = NullsWhereZero(seen_);
    Resize(0);
    return result;
  }

  size_t MemoryBytes() const override { return CapacityBytes(sums_, seen_); }

 private:
  void Resize(size_t groups) {
    sums_.resize(groups);
    seen_.resize(groups);
  }

  void Add(const Vector& values, const Groups& groups) override {
    Resize(groups.count());
    MarkGroups(groups, 1, seen_.data());
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < values.size; ++i) {
      Interval& sum = sums_[ids[i]];
      const Interval& value = values.values<Interval>()[i];
      if (__builtin_add_overflow(sum.microseconds, value.microseconds, &sum.microseconds) ||
          __builtin_add_overflow(sum.days, value.days, &sum.days) ||
          __builtin_add_overflow(sum.months, value.months, &sum.months)) {
        ThrowOutOfRange(TypeId::kInterval);
      }
    }
  }

  std::vector<Interval> sums_;
  std::vector<uint8_t> seen_;
};

}  // namespace

AccumulatorPtr MakeIntervalSum(std::span<const Type>) { return std::make_unique<IntervalSum>(); }

}  // namespace threescore
