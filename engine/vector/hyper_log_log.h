#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace threescore {

// Estimates the number of distinct hashes, with a standard error of 1.6%.
struct HyperLogLog {
  static constexpr int kIndexBits = 12;
  static constexpr int kMaxRank = 64 - kIndexBits + 1;

  void Add(uint64_t hash) {
    const auto rank = static_cast<uint8_t>(std::countr_zero(hash | 1UL << (kMaxRank - 1)) + 1);
    uint8_t& highest = registers[hash >> (64 - kIndexBits)];
    highest = std::max(highest, rank);
  }
  void Merge(const HyperLogLog& other);
  double Estimate() const;

  std::array<uint8_t, size_t{1} << kIndexBits> registers{};
};

}  // namespace threescore
