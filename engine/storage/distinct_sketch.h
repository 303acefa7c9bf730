#pragma once

#include <array>
#include <cstdint>

#include "engine/base/serial.h"
#include "engine/vector/vector.h"

namespace threescore {

// Estimates the number of distinct values: a HyperLogLog with a standard error of 1.6%, and nearly
// exact for some dozens. Equal values count once, whatever their layout, scale or padding.
//
//   sketch := registers:ints(4096)
class DistinctSketch {
 public:
  // Skips NULLs. Requires a vector that is not constant.
  void Add(const Type& type, const Vector& values);
  void Merge(const DistinctSketch& other);
  double Estimate() const;

  void Serialize(ByteWriter& writer) const;
  static DistinctSketch Deserialize(ByteReader& reader);

 private:
  static constexpr int kIndexBits = 12;
  static constexpr int kMaxRank = 64 - kIndexBits + 1;

  void AddHash(uint64_t hash);
  template <typename HashOf>
  void AddRows(const Vector& values, const HashOf& hash_of_row);
  template <typename HashOf>
  void AddIntegers(const Vector& values, const HashOf& hash_of_integer);

  std::array<uint8_t, size_t{1} << kIndexBits> registers_{};
};

}  // namespace threescore
