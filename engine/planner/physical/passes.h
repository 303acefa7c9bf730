// The passes that make an ordered plan physical, in the order in which they run.
#pragma once

#include "engine/planner/cost/estimator.h"

namespace threescore::planner {

// Turns the equalities in join conditions into keys.
void ChooseJoinKeys(Draft& draft, Estimator& estimator);

// Decides where each step runs, adds the moves that this takes, and splits aggregates and limits
// around them. The filter of a scan becomes part of it.
void PlaceSteps(Draft& draft, Estimator& estimator);

// Lets scans drop the rows that a join above them would drop.
void PlantJoinFilters(Draft& draft, Estimator& estimator);

// Lets scans find their rows through an index.
void ChooseKeyLookups(Draft& draft);

}  // namespace threescore::planner
