// Folds a batch's values with SIMD when there are few groups. Adding each row to its group in
// memory would make it wait for the last row of that group; instead a register per group takes in
// every value, masked.
#pragma once

#include <algorithm>
#include <array>

#include "engine/functions/groups.h"
#include "engine/vector/vectorize.h"

namespace threescore {

// Calls emit(group, total) for each group that has rows, where the total folds `load(row)` of its
// rows by `combine`, in any order. Requires groups.few().
template <typename Lane, typename Load, typename Combine, typename Emit>
void FoldFewGroups(const Groups& groups, Lane identity, Load load, Combine combine,
                   const Emit& emit) {
  const size_t rows = groups.rows();
  const std::span<const Groups::Tally> present = groups.present();
  if (present.size() == 1) {
    emit(present.front().group, Vectorized([=] {
           Lane total = identity;
           for (size_t i = 0; i < rows; ++i) total = combine(total, load(i));
           return total;
         }));
    return;
  }
  constexpr size_t kPerPass = 4;
  for (size_t first = 0; first < present.size(); first += kPerPass) {
    const size_t count = std::min(kPerPass, present.size() - first);
    std::array<uint8_t, kPerPass> wanted{};
    for (size_t k = 0; k < count; ++k) wanted[k] = present[first + k].group;
    const std::array<Lane, kPerPass> totals = Vectorized([=, ids = groups.bytes()] {
      Lane a = identity, b = identity, c = identity, d = identity;
      for (size_t i = 0; i < rows; ++i) {
        const Lane value = load(i);
        a = combine(a, ids[i] == wanted[0] ? value : identity);
        b = combine(b, ids[i] == wanted[1] ? value : identity);
        c = combine(c, ids[i] == wanted[2] ? value : identity);
        d = combine(d, ids[i] == wanted[3] ? value : identity);
      }
      return std::array{a, b, c, d};
    });
    for (size_t k = 0; k < count; ++k) emit(wanted[k], totals[k]);
  }
}

struct Greater {
  template <typename T>
  T operator()(T a, T b) const {
    return a > b ? a : b;
  }
};

}  // namespace threescore
