// The hashes of checksums and sketches, which are part of the stored format. For sources only.
#pragma once

#include <cstdint>
#include <string_view>

// Inline, or the older xxHash that libpg_query exports could be linked in its place.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace threescore {

inline uint64_t HashBytes(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

// The finaliser of SplitMix64.
constexpr uint64_t HashWord(uint64_t word) {
  word += 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

}  // namespace threescore
