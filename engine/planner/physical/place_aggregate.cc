//   input hashed on some of the keys:  Aggregate(x)
//   the same, but skewed:              Aggregate(PartialAggregate(x))
//   otherwise:                         Aggregate(Shuffle(PartialAggregate(x)))
//   without keys:                      Aggregate(Gather(PartialAggregate(x)))
#include <algorithm>
#include <utility>

#include "engine/planner/physical/placer.h"
#include "engine/planner/rewrite/split_aggregate.h"

namespace threescore::planner {
namespace {

// A partial step must be expected to leave at most this fraction of the rows.
constexpr double kWorthwhileShrink = 0.25;
// Fewer rows are not worth dividing between threads.
constexpr double kBigInputRows = 20'000;
constexpr double kRowsWorthATry = 1'000'000;
// With fewer groups, dividing the work by group would leave it uneven.
constexpr double kFewGroups = 1000;
// A sample's fullest distribution has about half of the least by chance.
constexpr double kMostOverFairShare = 1.2, kLeastSkewedShare = 0.06;
// Fewer rows are grouped so soon that it does not matter by how many threads.
constexpr double kRowsWhereSkewCounts = 200'000;

}  // namespace

// Whether the thread that got the fullest distribution would outlast the others by much.
bool Placer::IsSkewed(const Node& aggregate, bool hashed) {
  const Node& input = aggregate.input();
  if (input.rows < kRowsWhereSkewCounts) return false;
  double share = 0;
  if (hashed && input.placement.keys.size() == 1) {
    for (const ColumnId holder : input.placement.keys[0]) {
      share = std::max(share, estimator_.LargestShare(ColumnSet(std::vector{holder})));
    }
  } else {
    share = estimator_.LargestShare(ColumnSet(aggregate.As<Aggregate>()->keys));
  }
  const auto threads = static_cast<double>(draft_.context.threads * draft_.context.nodes);
  return share > std::max(kMostOverFairShare / threads, kLeastSkewedShare);
}

void Placer::PlaceAggregate(Node& node) {
  Aggregate& aggregate = *node.As<Aggregate>();
  NodePtr& input = node.inputs[0];
  if (input->placement.kind == Where::kReplicated && DiffersBetweenRuns(node.step)) {
    Collect(input, aggregate.keys);
  }
  // An aggregate keeps a sort below it only if it shows the order, as string_agg does.
  if (!input->order.empty() && !CanSplit(aggregate)) Gather(input);
  const bool hashed = IsHashedWithin(input->placement.keys, aggregate.keys);
  // An early grouping that may be partial is complete where that costs nothing.
  aggregate.partial = aggregate.partial && !hashed && IsPartitioned(input->placement);
  if (aggregate.partial || (hashed && !IsSkewed(node, true))) return;
  if (GroupDistinctFirst(node)) return PlaceAggregate(node);

  const bool partitioned = IsPartitioned(input->placement);
  // Keys often go together more than the estimate assumes, and on one node a partial step that
  // merges little soon passes its rows on.
  const bool tries = draft_.context.nodes == 1 && aggregate.keys.size() > 1 &&
                     aggregate.calls.size() <= 1 && input->rows >= kRowsWorthATry;
  const bool shrinks = hashed || aggregate.keys.empty() || tries ||
                       node.rows <= kWorthwhileShrink * input->rows || IsSkewed(node, false);
  if (CanSplit(aggregate) && shrinks && (partitioned || input->rows >= kBigInputRows)) {
    Aggregate partial{aggregate.keys, {}, true};
    for (AggregateCall& call : aggregate.calls) partial.calls.push_back(Split(call, draft_));
    AddStep(input, std::move(partial), std::min(input->rows, node.rows * draft_.context.nodes));
  }
  if (partitioned) Collect(input, aggregate.keys);
}

//   count(DISTINCT x), sum(y) by k  =>  count(x), sum(s) by k, over s = sum(y) by k, x
bool Placer::GroupDistinctFirst(Node& node) {
  Aggregate& aggregate = *node.As<Aggregate>();
  const auto first = std::ranges::find(aggregate.calls, true, &AggregateCall::distinct);
  if (first == aggregate.calls.end() || node.input().rows < kBigInputRows) return false;
  const auto fits = [&](const AggregateCall& call) {
    return call.distinct ? call.arguments == first->arguments && !call.filter : CanSplit(call);
  };
  if (!std::ranges::all_of(aggregate.calls, fits)) return false;
  Aggregate lower{(ColumnSet(aggregate.keys) | ColumnSet(first->arguments)).ids()};
  if (node.rows > kFewGroups && !IsHashedWithin(node.input().placement.keys, lower.keys))
    return false;

  for (AggregateCall& call : aggregate.calls) {
    if (!std::exchange(call.distinct, false)) lower.calls.push_back(Split(call, draft_));
  }
  NodePtr& input = node.inputs[0];
  const double groups = estimator_.Groups(lower.keys, input->rows);
  input = MakeNode(std::move(lower), std::move(input));
  input->rows = groups;
  PlaceAggregate(*input);
  Derive(*input);
  return true;
}

}  // namespace threescore::planner
