#include "engine/vector/hyper_log_log.h"

#include <array>
#include <cmath>
#include <numbers>

#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Stands in for the registers that are still empty, given their share: x + x^2 + 2 x^4 + 4 x^8 ...
// This is Ertl's estimator, which needs no separate rule for small counts.
double EmptyTerm(double share) {
  double sum = share, previous = -1;
  for (double weight = 1; sum != previous; weight *= 2) {
    previous = sum;
    share *= share;
    sum += share * weight;
  }
  return sum;
}

}  // namespace

void HyperLogLog::Merge(const HyperLogLog& other) {
  ForEachRow(registers.size(), [out = registers.data(), in = other.registers.data()](size_t i) {
    out[i] = std::max(out[i], in[i]);
  });
}

double HyperLogLog::Estimate() const {
  std::array<uint32_t, kMaxRank + 1> counts{};
  for (const uint8_t rank : registers) ++counts[rank];
  if (counts[0] == registers.size()) return 0;
  const auto size = static_cast<double>(registers.size());
  double sum = 0;
  for (int rank = kMaxRank; rank > 0; --rank) sum = (sum + counts[rank]) / 2;
  sum += size * EmptyTerm(counts[0] / size);
  return std::round(size * size / (2 * std::numbers::ln2 * sum));
}

}  // namespace threescore
