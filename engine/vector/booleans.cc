#include "engine/vector/booleans.h"

#include "engine/vector/access.h"
#include "engine/vector/transform.h"

namespace threescore {

Vector ConstantBool(bool truth, size_t size) {
  return {.constant = true, .size = size, .bounds = {truth, truth}, .data = FilledMask(1, truth)};
}

Vector BoolsFromMask(Mask truths, size_t size) {
  return {.size = size, .bounds = {0, 1}, .data = std::move(truths)};
}

Mask RowsThatAre(bool truth, const Vector& booleans) {
  const size_t size = booleans.size;
  if (booleans.constant) {
    const bool meant = !booleans.IsNull(0) && (IntegerAt(booleans, 0) != 0) == truth;
    return meant ? FilledMask(size, true) : nullptr;
  }
  Mask rows = truth ? std::static_pointer_cast<uint8_t>(booleans.data)
                    : NotMask(booleans.values<uint8_t>(), size);
  return booleans.nulls == nullptr ? rows : AndNotMasks(rows, booleans.nulls, size);
}

Mask NullRows(const Vector& vector) {
  if (!vector.constant) return vector.nulls;
  return vector.IsNull(0) ? FilledMask(vector.size, true) : nullptr;
}

Vector WithNulls(Vector vector, const Mask& nulls) {
  if (nulls == nullptr) return vector;
  if (vector.constant) vector = Expand(vector);
  vector.nulls = OrMasks(vector.nulls, nulls, vector.size);
  return vector;
}

size_t ClearRowsThatAre(bool truth, const Vector& booleans, uint8_t* rows) {
  const size_t size = booleans.size;
  if (!booleans.constant && booleans.nulls == nullptr) {
    return ClearWhereEqual(booleans.values<uint8_t>(), truth, size, rows);
  }
  const Mask meant = RowsThatAre(truth, booleans);
  return meant != nullptr ? ClearWhereEqual(meant.get(), 1, size, rows) : CountSet(rows, size);
}

Vector Not(const Vector& booleans) {
  Vector result =
      BoolsFromMask(NotMask(booleans.values<uint8_t>(), SlotCount(booleans)), booleans.size);
  result.constant = booleans.constant;
  result.nulls = booleans.nulls;
  return result;
}

}  // namespace threescore
