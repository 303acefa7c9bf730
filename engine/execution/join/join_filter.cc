#include "engine/execution/join/join_filter.h"

#include <algorithm>
#include <bit>

#include "engine/execution/keys/tag_table.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A bitmap is used if it is small enough to stay in the cache, or not too sparse.
constexpr uint64_t kSmallBitmapBits = uint64_t{1} << 23;
constexpr uint64_t kMaxBitmapBitsPerKey = 256;
constexpr uint64_t kMaxBitmapBits = uint64_t{1} << 31;
constexpr size_t kBloomKeysPerWord = 2;

uint32_t BloomHash(int64_t key) {
  return MixTag(static_cast<uint32_t>(key) + static_cast<uint32_t>(key >> 32) * 0xc2b2ae35);
}

uint32_t BloomBits(uint32_t hash) {
  const uint32_t mixed = hash * 0x27d4eb2f;
  return 1U << (mixed >> 27) | 1U << (mixed >> 22 & 31) | 1U << (mixed >> 17 & 31);
}

// `bitmap` has a clear bit at `span + 1`, where all that is out of range lands.
template <typename T>
void TestBitmap(const T* keys, size_t rows, const uint32_t* bitmap, int64_t first, uint32_t span,
                uint8_t* out) {
  using Offset = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  ForEachRow(rows, [=](size_t i) {
    const Offset offset = static_cast<Offset>(keys[i]) - static_cast<Offset>(first);
    const auto bit = static_cast<uint32_t>(std::min<Offset>(offset, span + 1));
    out[i] = bitmap[bit >> 5] >> (bit & 31) & 1;
  });
}

}  // namespace

JoinFilter::JoinFilter(std::span<const Vector> keys) {
  size_t count = 0;
  for (const Vector& part : keys) {
    if (part.size == 0) continue;
    const IntRange bounds = ExactBounds(part);
    range_ = count == 0
                 ? bounds
                 : IntRange{std::min(range_.min, bounds.min), std::max(range_.max, bounds.max)};
    count += part.size;
  }
  if (count == 0) return;
  const auto first = static_cast<uint64_t>(range_.min);
  const uint64_t span = range_.max - first;
  exact_ = span < std::clamp(count * kMaxBitmapBitsPerKey, kSmallBitmapBits, kMaxBitmapBits);
  words_.resize(exact_ ? (span + 1) / 32 + 1 : std::bit_ceil(count / kBloomKeysPerWord + 16));
  shift_ = 32 - std::countr_zero(words_.size());
  uint32_t* words = words_.data();
  for (const Vector& part : keys) {
    VisitInteger(part.layout, [&]<typename T>(T) {
      const std::span values(part.values<T>(), part.size);
      if (exact_) {
        for (const int64_t key : values) words[(key - first) >> 5] |= 1U << ((key - first) & 31);
      } else {
        for (const int64_t key : values)
          words[BloomHash(key) >> shift_] |= BloomBits(BloomHash(key));
      }
    });
  }
}

Selection JoinFilter::Matches(const Vector& column) const {
  if (words_.empty()) return {};
  // Offsets are taken in 32 bits unless the keys are wide, so both sides must then fit in them.
  const bool wide = range_.min < INT32_MIN || range_.max > INT32_MAX;
  const Vector keys = wide ? ConvertWidth(Expand(column), Layout::kInt64) : Expand(column);
  const Mask mask = AllocateArray<uint8_t>(keys.size);
  VisitInteger(keys.layout, [&]<typename T>(T) {
    if (exact_) {
      TestBitmap(keys.values<T>(), keys.size, words_.data(), range_.min, range_.max - range_.min,
                 mask.get());
      return;
    }
    ForEachRow(keys.size, [in = keys.values<T>(), words = words_.data(), shift = shift_,
                           out = mask.get()](size_t i) {
      const uint32_t hash = BloomHash(in[i]);
      out[i] = (BloomBits(hash) & ~words[hash >> shift]) == 0;
    });
  });
  return Selection::FromMask(AndNotMasks(mask, keys.nulls, keys.size), keys.size);
}

}  // namespace threescore
