#pragma once

#include "engine/vector/vector.h"

namespace threescore {

// Plain strings whose bytes are ordered, and equal, as CompareValues has the rows of `values`. A
// NULL row has a key too, and the result has no NULLs. A constant stays one. The keys are not those
// of AppendSortKey.
Vector SortKeys(const Type& type, const Vector& values);
// Only equal as the rows are, which is quicker for some types. A NULL row has any key.
Vector EqualityKeys(const Type& type, const Vector& values);

}  // namespace threescore
