// Integers that are ordered as the values of a range join are, so that one search serves all types.
#pragma once

#include <string>
#include <vector>

#include "engine/expression/expr.h"

namespace threescore {

// Integers and floats are coded by themselves, numerics by a float near them, and all other types
// by their rank among the build side's values. Threads share it.
class OrderCoder {
 public:
  // `values` are those of the build side.
  OrderCoder(Type type, const Vector& values);

  // The code of a NULL is arbitrary.
  std::vector<int64_t> Codes(const Vector& values) const;
  // For each `limit`, a code that no build value passes for which `value op limit` holds.
  std::vector<int64_t> Limits(CompareOp op, const Vector& limits) const;

  size_t MemoryBytes() const { return bytes_; }

 private:
  enum class Method : uint8_t { kInteger, kFloat, kNearFloat, kRank };

  std::string SortKeyAt(const Vector& values, size_t row) const;

  Type type_;
  Method method_ = Method::kRank;
  std::vector<std::string> ranked_;  // Distinct sort keys, in order.
  size_t bytes_ = 0;
};

}  // namespace threescore
