#pragma once

#include <span>
#include <string>

#include "engine/vector/vector.h"

namespace threescore {

// A row as an error's detail shows it: `1, null, abc`, with long values cut short.
std::string DescribeRow(std::span<const Type> types, std::span<const Vector> columns, size_t row);

}  // namespace threescore
