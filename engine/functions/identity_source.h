#pragma once

#include <cstdint>
#include <span>

#include "engine/types/type.h"

namespace threescore {

struct ScalarFunction;

// An identity column needs no privilege on its sequence, so this superuser draws its values.
inline constexpr Oid kIdentityRole = 10;

// Where a compute process gets the values of identity columns. Thread safe.
class IdentitySource {
 public:
  virtual ~IdentitySource() = default;
  // Throws if the statement is cancelled meanwhile.
  virtual void Draw(Oid sequence, std::span<int64_t> values) = 0;
};

// A nextval(oid) that can run on any node, and so in no order. Requires that the sequence does not
// cycle.
const ScalarFunction& UnorderedNextValue();

}  // namespace threescore
