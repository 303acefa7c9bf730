#include "engine/storage/encoding/bit_packing.h"

#include <cstring>

#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr size_t kLanes = 8;
constexpr int kWordBits = 64;
using Words [[gnu::vector_size(kLanes * sizeof(uint64_t))]] = uint64_t;

}  // namespace

size_t PackedBytes(size_t count, int bits) {
  const size_t lane_bits = (count + kLanes - 1) / kLanes * bits;
  return (lane_bits + kWordBits - 1) / kWordBits * sizeof(Words);
}

void PackBits(const uint64_t* values, size_t count, int bits, char* packed) {
  Vectorized([=] {
    char* out = packed;
    Words words = {}, next;
    int used = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      std::memcpy(&next, values + i, sizeof next);
      if (count - i < kLanes) next &= Words{0, 1, 2, 3, 4, 5, 6, 7} < count - i;
      words |= next << used;
      used += bits;
      if (used < kWordBits) continue;
      std::memcpy(out, &words, sizeof words);
      out += sizeof words;
      used -= kWordBits;
      words = next >> 1 >> (bits - used - 1);  // In two steps, as a shift by 64 is undefined.
    }
    if (used > 0) std::memcpy(out, &words, sizeof words);
  });
}

void UnpackBits(std::string_view packed, size_t count, int bits, uint64_t* values) {
  Vectorized([=] {
    const uint64_t mask = UINT64_MAX >> (kWordBits - bits);
    const char* in = packed.data();
    Words words = {};
    int left = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      Words next = words;
      if (left >= bits) {
        words >>= bits;
        left -= bits;
      } else {
        std::memcpy(&words, in, sizeof words);
        in += sizeof words;
        next |= words << left;
        words = words >> 1 >> (bits - left - 1);
        left += kWordBits - bits;
      }
      next &= mask;
      std::memcpy(values + i, &next, sizeof next);
    }
  });
}

}  // namespace threescore
