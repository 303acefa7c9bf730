#pragma once

#include <cstdint>

#include "engine/vector/vector.h"

namespace threescore {

// `first` and the integers after it, narrow and with exact bounds. Requires rows > 0.
Vector ConsecutiveIds(int64_t first, size_t rows);

}  // namespace threescore
