// A region of joins that may run in any order, taken apart into leaves and the terms between them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/planner/cost/estimator.h"
#include "engine/planner/draft/draft.h"

namespace threescore::planner {

// One bit for each leaf. A larger region is cut into several.
using LeafSet = uint64_t;
inline constexpr size_t kMaxLeaves = 64;
// One bit for each of the first 64 key classes.
using ClassSet = uint64_t;

constexpr uint64_t Bit(size_t index) { return index < 64 ? uint64_t{1} << index : 0; }
constexpr bool Covers(uint64_t set, uint64_t subset) { return (subset & ~set) == 0; }

// A column that is joined on.
struct KeyColumn {
  size_t leaf;
  ColumnId column;
  double distinct = 1;
  double domain = 1;  // The values that it and the columns it is joined with are drawn from.
  bool filterable = false;
};

// Columns that inner joins make equal, at most one per leaf, in the order of their leaves.
struct KeyClass {
  std::vector<KeyColumn> members;
  LeafSet leaves = 0;

  // The member that stands for the class within `set`, which must have one.
  const KeyColumn& FirstIn(LeafSet set) const;
};

struct Leaf {
  NodePtr node;
  ColumnSet columns;  // The node's, and the mark.
  // Other than kInner, it is the right input of a join of this kind, on `condition`. That join can
  // be made with any set that has the `required` leaves.
  JoinKind kind = JoinKind::kInner;
  Exprs condition;
  Column mark;
  ExprPtr test;
  ColumnSet reads;  // By the condition and the test.
  LeafSet required = 0;
  struct Key {
    size_t key_class;
    KeyColumn own;
  };
  std::vector<Key> keys;  // The equalities between columns in `condition`.
  bool has_equality = false;

  double factor = 1;  // What it multiplies the rows of a set by.
  double bytes = 0;   // Of the columns that are read above it.
  double work = 0;    // The part of its cost that a join filter saves, in nanoseconds.
  bool replicated = false;
  bool regroups = false;  // It holds a grouping that moves rows.
  ClassSet hashed_on = 0;
  LeafSet neighbours = 0;
};

// Any other term. It is tested as soon as all its leaves are joined.
struct JoinTerm {
  ExprPtr expr;
  LeafSet leaves = 0;
  double selectivity = 1;
  LeafSet equality_side = 0;  // If it is an equality of expressions, the leaves of the first.
};

struct JoinGraph {
  // Whether a region starts at `node`, perhaps with filters and projections.
  static bool StartsAt(const Node& node);
  explicit JoinGraph(NodePtr region);

  // The columns that the region's own terms and projections read.
  ColumnSet ColumnsRead() const;
  // Works out all the numbers, once the leaves are estimated.
  void Measure(Estimator& estimator, const ColumnSet& needed);

  LeafSet all() const { return Bit(leaves.size()) - 1; }
  LeafSet LeavesOf(const ColumnSet& columns) const;
  // The same in whatever order the set is joined.
  double Rows(LeafSet set) const;

  std::vector<Leaf> leaves;
  std::vector<KeyClass> classes;
  std::vector<JoinTerm> terms;
  std::vector<Project> projects;  // They run above the joins, in this order.

 private:
  // Two leaves that share several keys, which together have fewer values than their product.
  struct CompositeKey {
    size_t first, second;
    double correction;
  };

  LeafSet Add(NodePtr node, size_t leaves_to_come);
  LeafSet AddLeaf(NodePtr node);
  LeafSet Required(const Leaf& leaf, LeafSet left) const;
  size_t ClassOf(ColumnId column);
  bool MergeClasses(const Expr& term);
  void FindKeys();
  void MeasureClasses(Estimator& estimator);
  void MeasureAttached(Leaf& leaf, Estimator& estimator);
  void Connect(LeafSet set);

  ColumnSet mentioned_;  // By the terms and conditions met so far.
  Exprs above_;          // The terms of the filters and inner joins above the node being added.
  std::vector<CompositeKey> composite_keys_;
};

}  // namespace threescore::planner
