#pragma once

#include <optional>

#include "engine/planner/cost/join_graph.h"

namespace threescore::planner {

// Groups part of a join region early, for the aggregate above the region to combine.
//
//   Sum(o.x) by c.name (Join(o.c = c.id, o, c))
//     =>  Sum(s) by c.name (Join(o.c = c.id, s = Sum(o.x) by o.c (o), c))
//
// It needs no unique key: a partial result that is joined twice is counted twice, as its rows were.
class EarlyGrouping {
 public:
  // Nullopt if the aggregate allows none.
  static std::optional<EarlyGrouping> For(Aggregate& aggregate, JoinGraph& graph, Draft& draft,
                                          Estimator& estimator);

  // How many rows grouping these leaves gives; nullopt if they cannot be grouped.
  std::optional<double> Groups(LeafSet set, double rows) const;
  // What the aggregate itself costs.
  double FinalCost(double rows) const;

  // Returns the grouping of `input`, which joins `set`, and makes the aggregate combine it.
  NodePtr Apply(LeafSet set, NodePtr input);

 private:
  // A column that the leaves outside a set may need from within it.
  struct Need {
    ColumnId column;
    LeafSet leaf, needed_with;
  };

  EarlyGrouping(Aggregate& aggregate, JoinGraph& graph, Draft& draft, Estimator& estimator)
      : aggregate_(aggregate), graph_(graph), draft_(draft), estimator_(estimator) {}

  ColumnSet WithSources(ColumnSet columns) const;
  void AddNeeds(const ColumnSet& columns, LeafSet needed_with);
  ColumnSet Keys(LeafSet set) const;

  Aggregate& aggregate_;
  JoinGraph& graph_;
  Draft& draft_;
  Estimator& estimator_;
  ColumnSet arguments_;  // With the columns that they are computed from.
  LeafSet argument_leaves_ = 0;
  bool skips_padding_ = true;  // A row of NULLs adds nothing to any call.
  std::vector<Need> needs_;
  double final_groups_ = 1, final_key_bytes_ = 0;
};

}  // namespace threescore::planner
