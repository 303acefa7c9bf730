// Timestamps are mostly whole seconds or days, and the bits of round floats end in zeros. Divided
// by what they have in common, such keys take a fraction of their 64 bits.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/vector/vector.h"

namespace threescore {

// Divides multiples of a number by multiplying with its inverse. No two integers give one result,
// so those that are no multiples give more than any quotient.
class ExactDivisor {
 public:
  // Requires that it is not 0.
  explicit ExactDivisor(uint64_t divisor);

  uint64_t Divide(uint64_t multiple) const { return std::rotr(multiple * inverse_, shift_); }

 private:
  int shift_;
  uint64_t inverse_;
};

// Both functions take integers that are not constant, and treat the slots of NULLs as values.
class CommonFactor {
 public:
  // Lowers the factor until it divides these too, and gives their quotients.
  Vector Fit(const Vector& integers);
  // One that is no multiple gives a number that no other integer gives.
  Vector Divide(const Vector& integers) const;

  // 0 while all integers were.
  uint64_t value() const { return factor_; }

 private:
  void Include(int64_t integer);

  uint64_t factor_ = 0;
};

}  // namespace threescore
