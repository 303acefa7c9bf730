// For the rules that read one subplan in several places.
#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Makes `tree` a shared plan, and returns a scan of it with the same columns. It must not be
// correlated.
NodePtr Share(const Node& tree, Draft& draft);

// Afterwards a clone of `tree` is cheap, and gives the same rows.
void MakeRereadable(NodePtr& tree, Draft& draft);

}  // namespace threescore::planner
