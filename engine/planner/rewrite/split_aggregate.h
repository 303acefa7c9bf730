#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Whether the call, which has been expanded, can be computed in two steps.
bool CanSplit(const AggregateCall& call);
bool CanSplit(const Aggregate& aggregate);

// Returns the first step, and leaves in `call` the one that combines its results.
AggregateCall Split(AggregateCall& call, Draft& draft);

}  // namespace threescore::planner
