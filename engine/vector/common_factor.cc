#include "engine/vector/common_factor.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "engine/types/number_text.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A smaller one saves too few bits to be worth a pass over the rows.
constexpr uint64_t kLeastFactor = 256;
constexpr size_t kFactorSampleRows = 8;

// Of the quotients that multiples give, but for that of INT64_MIN.
IntRange QuotientRange(uint64_t factor) {
  const auto largest = static_cast<int64_t>(INT64_MAX / factor);
  return {-largest, largest};
}

}  // namespace

ExactDivisor::ExactDivisor(uint64_t divisor)
    : shift_(std::countr_zero(divisor)), inverse_(divisor >> shift_) {
  // An odd number is its own inverse in 3 bits, and each round of Newton's method doubles that.
  const uint64_t odd = inverse_;
  for (int round = 0; round < 5; ++round) inverse_ *= 2 - odd * inverse_;
}

void CommonFactor::Include(int64_t integer) {
  factor_ = std::gcd(factor_, Magnitude(integer));
  if (integer == INT64_MIN || (factor_ != 0 && factor_ < kLeastFactor)) factor_ = 1;
}

Vector CommonFactor::Fit(const Vector& integers) {
  if (factor_ == 1) return integers;
  const Vector wide = ConvertWidth(integers, Layout::kInt64);
  const std::span values(wide.values<int64_t>(), wide.size);
  if (factor_ == 0) {
    const auto first = std::ranges::find_if(values, [](int64_t value) { return value != 0; });
    if (first == values.end()) return integers;
    Include(*first);
    for (size_t i = 0; i < kFactorSampleRows && factor_ > 1; ++i)
      Include(values[i * values.size() / kFactorSampleRows]);
  }
  while (factor_ > 1) {
    Vector quotients = Divide(wide);
    const IntRange allowed = QuotientRange(factor_);
    if (quotients.bounds.max <= allowed.max) return quotients;
    const int64_t* first = quotients.values<int64_t>();
    const auto is_stray = [&](int64_t value) { return value < allowed.min || value > allowed.max; };
    Include(values[std::find_if(first, first + values.size(), is_stray) - first]);
  }
  return integers;
}

Vector CommonFactor::Divide(const Vector& integers) const {
  if (factor_ <= 1) return integers;
  const Vector wide = ConvertWidth(integers, Layout::kInt64);
  Vector quotients = Vector::Allocate(Layout::kInt64, wide.size);
  quotients.nulls = wide.nulls;
  // Raised by `bias` times the factor, no multiple is negative.
  const bool are_multiples =
      Vectorized([in = wide.values<uint64_t>(), out = quotients.mutable_values<uint64_t>(),
                  rows = wide.size, divisor = ExactDivisor(factor_), factor = factor_,
                  bias = static_cast<uint64_t>(QuotientRange(factor_).max)] {
        uint64_t strays = 0;
        for (size_t i = 0; i < rows; ++i) {
          const uint64_t raised = divisor.Divide(in[i] + bias * factor);
          out[i] = raised - bias;
          strays |= raised | (2 * bias - raised);
        }
        return strays >> 63 == 0;
      });
  if (are_multiples) {
    const auto divisor = static_cast<int64_t>(factor_);
    quotients.bounds = {wide.bounds.min / divisor, wide.bounds.max / divisor};
  }
  return quotients;
}

}  // namespace threescore
