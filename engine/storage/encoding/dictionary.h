// Turns strings into dictionary codes.
#pragma once

#include <optional>

#include "engine/vector/vector.h"

namespace threescore {

// The same strings as the narrowest codes into a dictionary that owns its bytes; nullopt if that
// would have over `most_entries`. Requires plain strings, not constant, and at least one row.
std::optional<Vector> TryDictionary(const Vector& strings, size_t most_entries);

// The same strings with a dictionary in SQL's order, whose entries are distinct and in use (unless
// all rows are NULL). Requires codes, not constant.
Vector SortDictionary(const Type& type, const Vector& codes);

// What a string is compared by.
std::string_view ComparedPart(const Type& type, std::string_view string);

}  // namespace threescore
