// The rewrites that need no statistics, in the order in which PlanQuery first runs them. Each file
// shows its rules.
#pragma once

#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// Replaces each aggregate that has grouping sets by plain ones. No other rule knows of them.
void ExpandGroupingSets(Draft& draft);

// Removes the columns that nobody reads, and the steps that only made them.
void PruneColumns(Draft& draft);

// Simplifies every expression. Afterwards there are no parameters.
void SimplifyExpressions(Draft& draft);

// Copies a shared plan into its readers if it is little more than a scan.
void InlineSharedPlans(Draft& draft);

// Turns a dependent join into an ordinary one where the correlated terms can move up into it. The
// join of a subquery that may fail becomes dependent, even if nothing in it is correlated.
void LiftCorrelations(Draft& draft);

// Moves each term of a filter or join condition as far down as it can go, with those that it
// implies, and gives each join the simplest kind that the terms above it allow. It leaves the right
// input of a dependent join alone.
void PushPredicates(Draft& draft);

// Turns the outermost dependent joins into ordinary ones, whatever their shape. Returns false if
// there were none. They are `nested` in other subqueries if it has run before.
bool PushDomains(Draft& draft, bool nested);

// Splits each mark join that would compare rows in pairs because its equalities can be NULL.
// Returns false if there were none.
bool SplitNullableMarks(Draft& draft);

// Lets a shared plan drop the rows that the filters of all its readers would.
void FilterSharedPlans(Draft& draft);

// Removes the sorts whose order nobody sees.
void RemoveUnseenSorts(Draft& draft);

// Computes what a sort does not need after it, if a limit follows or the expression is volatile.
void PostponeProjections(Draft& draft);

// Replaces each aggregate call by its parts, and computes each part once.
void ExpandAggregates(Draft& draft);

// For when no step changes its place any more.
void RemoveBarriers(Draft& draft);

// Puts a RankFilter below each step of which only the first rows of each group are kept.
void FilterRanks(Draft& draft);

}  // namespace threescore::planner
