// Boolean vectors as masks, and back.
#pragma once

#include "engine/vector/masks.h"
#include "engine/vector/vector.h"

namespace threescore {

Vector ConstantBool(bool truth, size_t size);
Vector BoolsFromMask(Mask truths, size_t size);

// These two give an unset pointer if they can tell that no row is meant.
Mask RowsThatAre(bool truth, const Vector& booleans);
Mask NullRows(const Vector& vector);

// Also NULL where `nulls`, which may be unset, says so.
Vector WithNulls(Vector vector, const Mask& nulls);

Vector Not(const Vector& booleans);

// Clears, in place, the rows in which `booleans` is `truth`, and returns how many are left.
size_t ClearRowsThatAre(bool truth, const Vector& booleans, uint8_t* rows);

}  // namespace threescore
