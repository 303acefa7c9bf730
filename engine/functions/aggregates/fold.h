// Folds a batch's values with SIMD when groups are few or come in runs. Adding each row to its
// group in memory would make it wait for the last row of that group; instead a register takes in a
// run, or a register per group takes in every value, masked.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "engine/functions/groups.h"
#include "engine/vector/vectorize.h"

namespace threescore {

template <typename T>
struct Total {
  static constexpr T kIdentity = -T{0};  // Adding 0.0 would change -0.0.
  static T Combine(T a, T b) {
#ifdef __clang__
#pragma clang fp reassociate(on)
#endif
    return a + b;
  }
};

template <typename T>
struct Greatest {
  static constexpr T kIdentity = std::numeric_limits<T>::min();
  static T Combine(T a, T b) { return a > b ? a : b; }
};

// Calls emit(group, total) for each of groups.tallies(), where the total folds `load(row)` of its
// rows, in any order. Requires groups.folds().
template <typename Fold, typename Load, typename Emit>
void FoldGroups(const Groups& groups, Load load, const Emit& emit) {
  using Lane = std::remove_const_t<decltype(Fold::kIdentity)>;
  constexpr Lane kIdentity = Fold::kIdentity;
  const size_t rows = groups.rows();
  if (const std::span<const Groups::Tally> runs = groups.long_runs(); !runs.empty()) {
    return Vectorized([=, &emit] {
      size_t start = 0;
      for (const Groups::Tally run : runs) {
        Lane total = kIdentity;
        for (size_t i = 0; i < run.rows; ++i) total = Fold::Combine(total, load(start + i));
        emit(run.group, total);
        start += run.rows;
      }
    });
  }
  const std::span<const Groups::Tally> present = groups.tallies();
  constexpr size_t kPerPass = 4;
  for (size_t first = 0; first < present.size(); first += kPerPass) {
    const size_t count = std::min(kPerPass, present.size() - first);
    std::array<uint8_t, kPerPass> wanted{};
    for (size_t k = 0; k < count; ++k) wanted[k] = present[first + k].group;
    const std::array<Lane, kPerPass> totals = Vectorized([=, ids = groups.bytes()] {
      Lane a = kIdentity, b = kIdentity, c = kIdentity, d = kIdentity;
      for (size_t i = 0; i < rows; ++i) {
        const Lane value = load(i);
        a = Fold::Combine(a, ids[i] == wanted[0] ? value : kIdentity);
        b = Fold::Combine(b, ids[i] == wanted[1] ? value : kIdentity);
        c = Fold::Combine(c, ids[i] == wanted[2] ? value : kIdentity);
        d = Fold::Combine(d, ids[i] == wanted[3] ? value : kIdentity);
      }
      return std::array{a, b, c, d};
    });
    for (size_t k = 0; k < count; ++k) emit(wanted[k], totals[k]);
  }
}

}  // namespace threescore
