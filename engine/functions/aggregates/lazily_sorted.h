#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace threescore {

// Rearranges keys only as far as it takes to tell those that are asked for, which for a few places
// is linear time.
class LazilySorted {
 public:
  explicit LazilySorted(std::span<int64_t> keys);

  // The key that sorting would put there.
  int64_t At(size_t place);

 private:
  std::span<int64_t> keys_;
  // Whether the piece that starts at each place is sorted. No key of a piece exceeds one of the
  // next. Empty if all were sorted at once.
  std::map<size_t, bool> pieces_;
};

}  // namespace threescore
