#pragma once

#include "engine/planner/cost/estimator.h"
#include "engine/planner/physical/placement.h"

namespace threescore::planner {

// PlaceSteps' working state. It places a tree from the leaves up, and moves rows only when a step
// could not run on them where they are.
class Placer {
 public:
  Placer(Draft& draft, Estimator& estimator) : draft_(draft), estimator_(estimator) {}

  // `needed` is what is read above. If `returning`, the rows are on their way to the client.
  // `later_keys` are those by which the next step above will collect them.
  void Place(NodePtr& node, const ColumnSet& needed, bool returning,
             const std::vector<ColumnId>& later_keys = {});
  // Brings the rows to the control node, in their order.
  void Gather(NodePtr& node, bool returning = false);

 private:
  // Sets the placement and order that follow from the node's inputs.
  void Derive(Node& node) const;
  void AddStep(NodePtr& node, Plan::Step step, double rows) const;
  // Shuffles, or trims replicated rows.
  void Partition(NodePtr& node, std::vector<ColumnId> keys);
  // Brings each group together, on the control node if there are no keys.
  void Collect(NodePtr& node, const std::vector<ColumnId>& keys);
  // Those of a step's keys that also serve the steps above, if they spread the rows well enough.
  std::vector<ColumnId> SharedKeys(const Node& node, const std::vector<ColumnId>& later_keys);

  void PlaceRowWise(NodePtr& node, bool returning);
  void PlaceLimit(Node& node, bool returning);
  void PlaceGroupLimit(Node& node);
  void PlaceAppend(Node& node);
  void PlaceJoin(Node& node, const ColumnSet& needed);
  void PlaceAggregate(Node& node);
  bool GroupDistinctFirst(Node& node);
  bool IsSkewed(const Node& aggregate, bool hashed);

  Draft& draft_;
  Estimator& estimator_;
  std::vector<ColumnId> shuffle_keys_;  // SharedKeys() of the step being placed.
  size_t work_scans_ = 0;               // How many it has placed.
};

}  // namespace threescore::planner
