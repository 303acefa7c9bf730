#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Replaces each call by its parts, and returns what computes the results from those.
Project ExpandCalls(Aggregate& aggregate, const Node& input, Draft& draft);

// Whether the call, which has been expanded, can be computed in two steps.
bool CanSplit(const AggregateCall& call);
bool CanSplit(const Aggregate& aggregate);

// The call that combines the results of `call`, which are in `partial`.
AggregateCall Combining(const AggregateCall& call, ColumnId partial);

// Returns the first step, and leaves in `call` the one that combines its results.
AggregateCall Split(AggregateCall& call, Draft& draft);

}  // namespace threescore::planner
