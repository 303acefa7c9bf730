// The sum of intervals, field by field.
#include "engine/functions/aggregates/plain_sum.h"
#include "engine/types/limits.h"

namespace threescore {
namespace {

class IntervalSum final : public PlainSum<Interval> {
 public:
  IntervalSum() : PlainSum(Interval{}) {}

 private:
  void Add(const Vector& values, const Groups& groups) override {
    std::vector<Interval>& sums = SumsFor(groups);
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < values.size; ++i) {
      Interval& sum = sums[ids[i]];
      const Interval& value = values.values<Interval>()[i];
      if (__builtin_add_overflow(sum.microseconds, value.microseconds, &sum.microseconds) ||
          __builtin_add_overflow(sum.days, value.days, &sum.days) ||
          __builtin_add_overflow(sum.months, value.months, &sum.months)) {
        ThrowOutOfRange(TypeId::kInterval);
      }
    }
  }
};

}  // namespace

AccumulatorPtr MakeIntervalSum(std::span<const Type>) { return std::make_unique<IntervalSum>(); }

}  // namespace threescore
