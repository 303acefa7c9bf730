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
    const bool folds = !single_precision_ && values.size >= kLeastRowsForSimd && groups.folds();
    if (folds && AddByFolding(in, groups, sums)) return;
    const auto add_rows = [&, ids = groups.ids(), out = sums.data()](auto single_precision) {
      for (size_t i = 0, rows = values.size; i < rows; ++i)
        out[ids[i]] = AddToSum(out[ids[i]], in[i], single_precision);
    };
    single_precision_ ? add_rows(std::true_type()) : add_rows(std::false_type());
  }

  // False if a total is not finite: only the rows can tell an overflow from an infinite input.
  static bool AddByFolding(const double* in, const Groups& groups, std::vector<double>& sums) {
    const std::span<const Groups::Tally> tallies = groups.tallies();
    const auto totals = AllocateArray<double>(tallies.size());
    double* next = totals.get();
    FoldGroups<Total<double>>(
        groups, [=](size_t i) { return in[i]; },
        [&](size_t /*group*/, double total) { *next++ = total; });
    if (!std::all_of(totals.get(), next, [](double total) { return std::isfinite(total); }))
      return false;
    for (size_t i = 0; i < tallies.size(); ++i) {
      double& sum = sums[tallies[i].group];
      sum = AddToSum(sum, totals.get()[i], /*single_precision=*/false);
    }
    return true;
  }

  bool single_precision_;
};

}  // namespace

AccumulatorPtr MakeFloatSum(TypeId result) {
  return std::make_unique<FloatSum>(result == TypeId::kFloat4);
}

}  // namespace threescore
