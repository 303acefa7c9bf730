#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Gives a join the simplest kind that is right when its rows must pass all of `terms`, and removes
// those that this makes true. Returns the constants that replace the columns which the join no
// longer gives, as a projection to go above it.
Project SimplifyJoinKind(Node& node, Exprs& terms, Draft& draft);

// The same for the outer joins in a tree of joins, whose rows must pass `terms` to be of any use.
void DropPaddingBelow(Node& node, const Exprs& terms);

}  // namespace threescore::planner
