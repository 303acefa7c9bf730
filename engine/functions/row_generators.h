// Ready-made RowGenerators for set-returning functions.
#pragma once

#include <memory>
#include <vector>

#include "engine/functions/function.h"

namespace threescore {

// For a function that computes all its rows at once. The first `counts[0]` values are those of the
// first row of arguments, and so on.
std::unique_ptr<RowGenerator> GenerateAll(const std::vector<uint32_t>& counts, Vector values);

// The elements of each array that is not NULL. Copies none of them before it is asked to.
std::unique_ptr<RowGenerator> ElementsOf(const Vector& arrays);

}  // namespace threescore
