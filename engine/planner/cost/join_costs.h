// What a tree of joins costs, in nanoseconds of one core.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "engine/planner/cost/join_graph.h"

namespace threescore::planner {

// Whether a join's filter should cross a move to reach a scan of so many rows: every node must be
// sent all of its keys, and make it anew.
inline bool FilterIsWorthSending(double keys, double scanned_rows, size_t nodes) {
  return nodes == 1 || keys * static_cast<double>(nodes) <= std::max(scanned_rows, 10'000.0);
}

// A join filter, as the cost model sees it.
struct Reduction {
  LeafSet reach = 0;
  double kept = 1;
};

// One way to compute a set of leaves: a leaf, a join, or an early grouping of `probe`.
struct JoinTree {
  bool is_leaf() const { return probe == nullptr; }
  bool is_grouping() const { return probe != nullptr && build == nullptr; }

  LeafSet leaves = 0, neighbours = 0;
  const JoinTree* probe = nullptr;
  const JoinTree* build = nullptr;
  JoinKind kind = JoinKind::kInner;
  double rows = 0, bytes = 0;
  double shrink = 1;  // Below 1 if it holds an early grouping: the fraction of rows that are left.
  double cost = 0;    // With no join filter from above.
  bool replicated = false;
  ClassSet hashed_on = 0;
  LeafSet moved = 0;  // The leaves below a move between nodes, which only small filters cross.

  bool keyed = false, colocated = false;
  double move_cost = 0;
  std::array<Reduction, 2> reductions;  // By its most selective keys.
};

class JoinCosts {
 public:
  JoinCosts(const JoinGraph& graph, size_t nodes) : graph_(graph), nodes_(nodes) {}

  JoinTree OfLeaf(size_t leaf) const;
  // Nullopt if the two cannot be joined that way round. `rows` is JoinGraph::Rows of both.
  std::optional<JoinTree> OfJoin(const JoinTree& probe, const JoinTree& build, double rows);
  JoinTree OfGrouping(const JoinTree& input, double groups);

  static double GroupingCost(double rows, double groups, double key_bytes);

 private:
  const Leaf* AttachedLeaf(const JoinTree& tree) const;
  // The leaves that the join's filters cannot reach.
  LeafSet Unreached(const JoinTree& join) const;
  ClassSet FindInnerKeys(JoinTree& join) const;
  ClassSet FindAttachedKeys(JoinTree& join, const Leaf& attached) const;
  void Locate(JoinTree& join, ClassSet keys) const;
  double Kept(LeafSet leaves, LeafSet but_not = 0) const;
  double CostWithFilters(const JoinTree& tree);
  double Recompute(const JoinTree& tree);

  const JoinGraph& graph_;
  size_t nodes_;
  std::vector<Reduction> active_;  // Of the joins above the tree that is being costed.
};

}  // namespace threescore::planner
