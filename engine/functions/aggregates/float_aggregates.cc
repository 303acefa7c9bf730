// Sums and variances of floats. As in PostgreSQL's parallel plans, the order of the additions, and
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
      double& sum = sums[ids[i]];
      const double next = single_precision_ ? static_cast<float>(sum + in[i]) : sum + in[i];
      if (std::isinf(next) && !std::isinf(sum) && !std::isinf(in[i])) ThrowFloatOverflow();
      sum = next;
    }
  }

  bool single_precision_;
};

// Youngs and Cramer's updates, which unlike a sum of squares do not cancel.
class FloatSpread final : public StrictAccumulator {
 public:
  explicit FloatSpread(Spread spread) : spread_(spread) {}

  Vector Finish(size_t group_count) override {
    states_.resize(group_count);
    std::vector<Value> results(group_count);
    for (size_t group = 0; group < group_count; ++group) {
      const double divisor = states_[group].count - (spread_.of_sample ? 1 : 0);
      if (divisor <= 0) continue;
      const double variance = states_[group].squared_deviations / divisor;
      results[group] = Value(spread_.square_root ? std::sqrt(variance) : variance);
    }
    states_.clear();
    return Vector::FromValues(TypeId::kFloat8, results);
  }

  size_t MemoryBytes() const override { return CapacityBytes(states_); }

 private:
  struct State {
    double count = 0, sum = 0, squared_deviations = 0;
  };

  void Add(const Vector& values, const Groups& groups) override {
    states_.resize(groups.count());
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < values.size; ++i) {
      auto& [count, sum, squares] = states_[ids[i]];
      const double value = values.values<double>()[i];
      const bool finite_input = std::isfinite(value) && std::isfinite(sum);
      count += 1;
      sum += value;
      const double deviation = value * count - sum;
      if (count > 1) squares += deviation * deviation / (count * (count - 1));
      if (!finite_input) squares = NAN;
      if (finite_input && (std::isinf(sum) || std::isinf(squares))) ThrowFloatOverflow();
    }
  }

  Spread spread_;
  std::vector<State> states_;
};

}  // namespace

AccumulatorPtr MakeFloatSum(TypeId result) {
  return std::make_unique<FloatSum>(result == TypeId::kFloat4);
}

AccumulatorPtr MakeFloatSpread(Spread spread) { return std::make_unique<FloatSpread>(spread); }

}  // namespace threescore
