#pragma once

#include <optional>

#include "engine/vector/vector.h"

namespace threescore {

// Divides numerics that are held in up to 64 bits, giving what Numeric's operator/ does. Skips the
// rows of `nulls`, which may be null. Nullopt if the inputs are wider or a step passes 38 digits.
std::optional<Vector> NarrowQuotient(const Vector& a, const Vector& b, const uint8_t* nulls);

}  // namespace threescore
