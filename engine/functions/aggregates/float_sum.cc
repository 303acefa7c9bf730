// Sums of floats. As in PostgreSQL's parallel plans, the order of the additions, and
// so their rounding, is not fixed.
#include <cmath>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/aggregates/fold.h"
#include "engine/functions/aggregates/plain_sum.h"
#include "engine/types/limits.h"

namespace threescore {
namespace {

// Smaller batches are added row by row, in order.
constexpr size_t kLeastRowsForSimd = 256;

class FloatSum final : public PlainSum<double> {
 public:
  // -0 is the zero that changes nothing, not even -0.
  explicit FloatSum(bool single_precision) : PlainSum(-0.0), single_precision_(single_precision) {}

 private:
  void Add(const Vector& values, const Groups& groups) override {
    std::vector<double>& sums = SumsFor(groups);
    const auto* in = values.values<double>();
    if (groups.few() && !single_precision_ && values.size >= kLeastRowsForSimd) {
      std::array<double, Groups::kFew> totals;
      std::ranges::copy(sums, totals.begin());
      bool finite = true;
      FoldFewGroups<Total<double>>(
          groups, [=](size_t i) { return in[i]; },
          [&](size_t group, double total) { finite &= std::isfinite(totals[group] += total); });
      // Otherwise only the rows can tell an overflow from an infinite input.
      if (finite) return sums.assign(totals.begin(), totals.begin() + sums.size());
    }
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < values.size; ++i) {
      sums[ids[i]] = AddToSum(sums[ids[i]], in[i], single_precision_);
    }
  }

  bool single_precision_;
};

}  // namespace

AccumulatorPtr MakeFloatSum(TypeId result) {
  return std::make_unique<FloatSum>(result == TypeId::kFloat4);
}

}  // namespace threescore
