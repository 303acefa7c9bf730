#include "engine/functions/aggregates/lazily_sorted.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>

namespace threescore {
namespace {

constexpr size_t kLeastKeysToDivide = 256;
// More would mean that the pivots are bad, so sorting keeps the time from growing quadratically.
constexpr int kMostDivisions = 48;

void SortPiece(std::span<int64_t> keys) {
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

int64_t PivotOf(std::span<const int64_t> keys) {
  std::array<int64_t, 15> sample;
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = keys[i * keys.size() / sample.size()];
  std::ranges::sort(sample);
  return sample[sample.size() / 2];
}

// Has no branch that depends on the keys. Returns how many there are.
size_t MoveToFront(std::span<int64_t> keys, const auto& is_lower) {
  size_t lower = 0;
  for (int64_t& slot : keys) {
    const int64_t key = slot;
    slot = keys[lower];
    keys[lower] = key;
    lower += is_lower(key);
  }
  return lower;
}

}  // namespace

LazilySorted::LazilySorted(std::span<int64_t> keys) : keys_(keys) {
  if (keys.size() < kLeastKeysToDivide) {
    SortPiece(keys);
  } else {
    pieces_ = {{0, false}, {keys.size(), true}};
  }
}

int64_t LazilySorted::At(size_t place) {
  for (int divisions = 0; !pieces_.empty(); ++divisions) {
    const auto next = pieces_.upper_bound(place);
    auto& [begin, sorted] = *std::prev(next);
    if (sorted) break;
    const std::span piece = keys_.subspan(begin, next->first - begin);
    if (piece.size() < kLeastKeysToDivide || divisions == kMostDivisions) {
      SortPiece(piece);
      sorted = true;
      break;
    }
    const int64_t pivot = PivotOf(piece);
    size_t lower = MoveToFront(piece, [=](int64_t key) { return key < pivot; });
    sorted = lower == 0;
    if (sorted) lower = MoveToFront(piece, [=](int64_t key) { return key == pivot; });
    pieces_.emplace(begin + lower, false);
  }
  return keys_[place];
}

}  // namespace threescore
