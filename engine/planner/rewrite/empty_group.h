#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// An aggregate without keys gives a row even for no input. Once it is grouped by the correlated
// columns and left-joined, that row is all NULL, but count must be 0. This renames the calls that
// have such a value, and returns the projection that restores them above the join.
Project RestoreEmptyGroup(Aggregate& aggregate, Draft& draft);

}  // namespace threescore::planner
