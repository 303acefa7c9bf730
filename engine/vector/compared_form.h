// For the types that are not ordered as they are held: see OrdersAsHeld().
#pragma once

#include "engine/vector/vector.h"

namespace threescore {

// A vector whose integers or bytes are ordered, and equal, as the values of `vector` are: the ranks
// of an enum's labels, or else sort keys. Those of a coded vector are made once per entry, and it
// stays coded. NULLs stay, and so does a constant.
Vector ComparedForm(const Type& type, const Vector& vector);
// The type to treat the result as.
Type ComparedType(const Type& type);

// Floats and intervals as integers with the same order. Other vectors stay as they are.
Vector AsOrderedIntegers(const Vector& vector);

}  // namespace threescore
