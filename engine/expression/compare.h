// Comparisons of whole vectors, of any form. Integers are compared at their stored width, and not
// at all when their bounds settle the answer.
#pragma once

#include "engine/expression/expr.h"

namespace threescore {

// Requires two vectors of one size, of the equality family of `type`.
Vector Compare(CompareOp op, const Type& type, const Vector& left, const Vector& right);

// One side of a range: "op constant". The operator is an inequality and the constant is not NULL.
struct RangeEnd {
  CompareOp op;
  Vector constant;
};

// Whether each row meets both limits; integers are read once.
Vector Between(const Type& type, const Vector& vector, const RangeEnd& first,
               const RangeEnd& second);

// The kernels below ignore NULLs, and may return a constant.

// Requires kInt8 to kInt64.
Vector InRange(const Vector& integers, Int128 min, Int128 max, bool negate = false);

}  // namespace threescore
