#pragma once

#include "engine/base/serial.h"
#include "engine/vector/hyper_log_log.h"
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
  void Merge(const DistinctSketch& other) { hashes_.Merge(other.hashes_); }
  double Estimate() const { return hashes_.Estimate(); }

  void Serialize(ByteWriter& writer) const;
  static DistinctSketch Deserialize(ByteReader& reader);

 private:
  template <typename HashOf>
  void AddRows(const Vector& values, const HashOf& hash_of_row);
  template <typename HashOf>
  void AddIntegers(const Vector& values, const HashOf& hash_of_integer);

  HyperLogLog hashes_;
};

}  // namespace threescore
