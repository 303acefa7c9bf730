// Changes of a vector's form that keep its values.
#pragma once

#include <span>

#include "engine/vector/vector.h"

namespace threescore {

// Copies nothing.
Vector Slice(const Vector& vector, size_t offset, size_t size);

// Not constant. A dictionary stays.
Vector Expand(const Vector& vector);
// Neither constant nor coded.
Vector Flatten(const Vector& vector);

// The same integers at another width, which must hold them. A constant stays one.
Vector ConvertWidth(const Vector& integers, Layout layout);
// The least and greatest of all slots. Requires kInt8 to kInt64 and at least one row.
IntRange ExactBounds(const Vector& integers);
// Integers or fast numerics with exact bounds, in the narrowest layout that holds them.
Vector Narrow(const Vector& integers);

// Brings numeric vectors to one storage scale, or if one cannot be, all to the encoded form.
void AlignNumerics(std::span<Vector> numerics);

// The rows of all parts, in order, not constant. Integers take the widest layout and the union of
// the bounds, numerics are aligned, and strings stay coded if every part is and the dictionaries
// are small. Strings' bytes are shared, not copied. No parts give an empty vector.
Vector Concatenate(const Type& type, std::span<const Vector> parts);

// A copy that keeps no larger buffer alive, for rows that are held on to. A small dictionary is
// still shared.
Vector Detach(const Vector& vector);

}  // namespace threescore
