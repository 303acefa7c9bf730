#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Takes a term that is the same for a whole group out of a min, max, sum or avg over a join on an
// inequality, so that the call reads one input only and can become a window function.
void UnshiftAggregates(Draft& draft);

}  // namespace threescore::planner
