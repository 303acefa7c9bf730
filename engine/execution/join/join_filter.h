#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/vector/integer_bitmap.h"
#include "engine/vector/selection.h"

namespace threescore {

// Tells a scan which integer keys a join's build side may have. It never rejects one that is there.
// Dense keys make an exact bitmap; others a Bloom filter with three bits in one word.
class JoinFilter {
 public:
  // The vectors are not constant and have no NULLs that matter: their slots count as keys.
  explicit JoinFilter(std::span<const Vector> keys);

  // Of all keys. Empty, with min above max, if there are none.
  IntRange range() const { return range_; }
  size_t MemoryBytes() const {
    return exact_ ? exact_->MemoryBytes() : words_.size() * sizeof(uint32_t);
  }

  // Passes no key outside range(), so that skipping zones by it never splits the rows of one key.
  Selection Matches(const Vector& column) const;

 private:
  Mask MayContain(const Vector& keys) const;

  IntRange range_{1, 0};
  std::optional<IntegerBitmap> exact_;
  int shift_ = 0;  // From a hash to a Bloom word.
  std::vector<uint32_t> words_;
};

}  // namespace threescore
