#pragma once

#include <cstdint>
#include <vector>

#include "engine/vector/masks.h"
#include "engine/vector/vector.h"

namespace threescore {

// A set of integers, as one bit for each in a range of fewer than 2^32 - 1. Once it is filled,
// threads may share it. Its vectors are kInt8 to kInt64 and not constant; their NULLs are ignored.
class IntegerBitmap {
 public:
  explicit IntegerBitmap(IntRange range);

  // Both require values within the range.
  void Add(int64_t value) {
    const uint64_t bit = static_cast<uint64_t>(value) - range_.min;
    bytes_[bit / 8] |= 1U << bit % 8;
  }
  void Add(const Vector& integers);

  Mask Contains(const Vector& integers) const;

  size_t MemoryBytes() const { return bytes_.size(); }

 private:
  IntRange range_;
  std::vector<uint8_t> bytes_;  // The bit after the range's last stays clear, for all outside it.
};

}  // namespace threescore
