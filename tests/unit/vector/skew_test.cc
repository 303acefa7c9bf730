// The distribution hash spreads the usual kinds of key evenly.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "engine/vector/distribution_hash.h"
#include "engine/vector/string_builder.h"

namespace threescore {
namespace {

constexpr size_t kKeys = 10'000'000;

// (largest - smallest) / largest, as Synapse has it. keys_from(first, count) gives a batch.
double SkewPercent(const Type& type, const auto& keys_from) {
  std::array<double, kDistributions> counts{};
  for (size_t first = 0; first < kKeys; first += kBatchRows) {
    std::vector<uint8_t> distributions(std::min(kBatchRows, kKeys - first));
    const Vector keys = keys_from(first, distributions.size());
    ComputeDistributions({&type, 1}, {&keys, 1}, distributions);
    for (const uint8_t distribution : distributions) ++counts[distribution];
  }
  const auto [smallest, largest] = std::ranges::minmax(counts);
  return 100 * (largest - smallest) / largest;
}

TEST(Skew, OfSequentialAndStridedIntegersIsUnderTwoPercent) {
  for (const int64_t stride : {1L, 2L, 10L, 60L, 1000L, 1024L, 1L << 32}) {
    const auto keys_from = [&](int64_t first, size_t count) {
      Vector keys = Vector::Allocate(Layout::kInt64, count);
      for (size_t i = 0; i < count; ++i) keys.mutable_values<int64_t>()[i] = ++first * stride;
      return keys;
    };
    EXPECT_LT(SkewPercent(TypeId::kInt8, keys_from), 2) << stride;
  }
}

TEST(Skew, OfNumberedTextIsUnderTwoPercent) {
  for (const std::string_view prefix : {"", "customer-number-"}) {
    const auto keys_from = [&](size_t first, size_t count) {
      StringBuilder keys;
      for (size_t i = 0; i < count; ++i) {
        keys.Append(prefix);
        keys.AddRow(std::to_string(first + i));
      }
      return keys.Finish();
    };
    EXPECT_LT(SkewPercent(TypeId::kText, keys_from), 2) << prefix;
  }
}

}  // namespace
}  // namespace threescore
