#pragma once

#include <optional>
#include <vector>

#include "engine/vector/masks.h"
#include "engine/vector/selection.h"

namespace threescore {

// The values that one branch of a CASE gives to some rows.
struct Branch {
  Mask rows;
  // One value for each row of the whole; or, if `only` is set, for each of `rows`.
  Vector values;
  std::optional<Selection> only;
};

// Puts branches together. A row takes the last branch that has it, and any value if none does.
Vector MergeBranches(const Type& type, std::vector<Branch> branches, size_t rows);

}  // namespace threescore
