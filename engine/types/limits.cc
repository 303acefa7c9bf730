#include "engine/types/limits.h"

#include "engine/base/error.h"

namespace threescore {

void ThrowOutOfRange(TypeId id) {
  const TypeInfo& info = InfoOf(id);
  if (info.category == 'D' || info.category == 'T') {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "{} out of range",
                   id == TypeId::kTimestampTz ? "timestamp" : info.name);
  }
  throw SqlError(SqlState::kNumericValueOutOfRange, "{} out of range",
                 id == TypeId::kOid ? "OID" : info.sql_name);
}

void ThrowDivisionByZero() { throw SqlError(SqlState::kDivisionByZero, "division by zero"); }

void ThrowFloatOverflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value out of range: overflow");
}

void ThrowFloatUnderflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value out of range: underflow");
}

}  // namespace threescore
