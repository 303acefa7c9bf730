#pragma once

#include <deque>
#include <unordered_map>

#include "engine/planner/cost/early_grouping.h"
#include "engine/planner/cost/join_costs.h"

namespace threescore::planner {

// Finds a cheap bushy tree for a join graph: the cheapest for each connected set of leaves, from
// the smallest sets up. If that would take long beside the query itself, or the graph is not
// connected, it joins greedily instead, in cubic time.
class JoinSearch {
 public:
  // `early` may be null.
  JoinSearch(const JoinGraph& graph, const EarlyGrouping* early, const PlannerContext& context);

  // The tree lives as long as the search.
  const JoinTree& Run();

 private:
  struct Best {
    LeafSet leaves;
    double rows;
    std::optional<JoinTree> plain, grouped;
  };

  Best OfLeaf(size_t leaf);
  // Tries both ways round, with and without an early grouping.
  void Consider(const Best& a, const Best& b, Best& both);
  void ConsiderGrouping(Best& best);
  void Keep(const std::optional<JoinTree>& tree, Best& best) const;
  const Best* Exhaustive();
  const Best* Greedy();

  const JoinGraph& graph_;
  const EarlyGrouping* early_;
  const Cancellation& cancellation_;
  JoinCosts costs_;
  std::deque<Best> sets_;
};

}  // namespace threescore::planner
