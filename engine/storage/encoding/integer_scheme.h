// What the encoder and the decoder of integers.h share.
#pragma once

#include <cstdint>
#include <tuple>

namespace threescore {

enum class IntegerScheme : uint8_t {
  kConstant,
  kListed,
  kPacked,
  kPlanes,
  kDeltas,
  kRuns,
  kDictionary,
  kPatched,
};

// How many schemes may enclose another.
inline constexpr int kMaxSchemeDepth = 3;

// A frame of reference.
struct PackingFrame {
  int64_t base = 0;
  uint64_t step = 1;
  uint64_t bits = 0;

  uint64_t planes() const { return (bits + 7) / 8; }
  static auto Fields(auto& self) { return std::tie(self.base, self.step, self.bits); }
};

constexpr int64_t WrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

constexpr int64_t WrappingSubtract(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

}  // namespace threescore
