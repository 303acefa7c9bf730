#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Gives a join the simplest kind that is right when its rows must pass all of `terms`, and removes
// those that this makes true. Returns the projection that replaces a mark, to go above the join.
Project SimplifyJoinKind(Node& node, Exprs& terms);

// The same for the outer joins in a tree of joins, whose rows must pass `terms` to be of any use.
void DropPaddingBelow(Node& node, const Exprs& terms);

}  // namespace threescore::planner
