#include "engine/planner/planner.h"

#include "engine/planner/cost/order_joins.h"
#include "engine/planner/physical/passes.h"
#include "engine/planner/rewrite/rules.h"
#include "engine/planner/rewrite/shifted_aggregates.h"
#include "engine/planner/rewrite/split_alternatives.h"

namespace threescore {

Query PlanQuery(const Query& logical, const PlannerContext& context) {
  planner::Draft draft(logical, context);
  ExpandGroupingSets(draft);
  PruneColumns(draft);  // Early, so that an expression that nobody reads raises no error.
  SimplifyExpressions(draft);
  PruneColumns(draft);
  InlineSharedPlans(draft);

  LiftCorrelations(draft);
  PushPredicates(draft);
  for (bool nested = false; PushDomains(draft, nested); nested = true) PushPredicates(draft);
  if (SplitNullableMarks(draft)) PushPredicates(draft);
  if (SplitExistsOnAlternatives(draft)) PushPredicates(draft);
  FilterSharedPlans(draft);
  RemoveUnseenSorts(draft);
  PostponeProjections(draft);
  UnshiftAggregates(draft);
  ExpandAggregates(draft);
  PruneColumns(draft);
  FilterRanks(draft);

  planner::Estimator estimator(draft);
  OrderJoins(draft, estimator);
  ExpandAggregates(draft);  // An early grouping may have taken a count below an outer join.
  ChooseJoinKeys(draft, estimator);
  PruneColumns(draft);
  PlaceSteps(draft, estimator);
  PlantJoinFilters(draft, estimator);
  ChooseKeyLookups(draft);
  return draft.Finish();
}

}  // namespace threescore
