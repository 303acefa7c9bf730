#pragma once

#include <optional>
#include <vector>

#include "engine/expression/graph.h"
#include "engine/expression/merge.h"
#include "engine/vector/batch.h"

namespace threescore {

// Evaluates nodes over one set of rows, of which there is at least one: a batch, some rows of
// another frame, or a dictionary. What it is made from must outlive it.
class Frame {
 public:
  Frame(const Batch& batch, const Environment& environment)
      : environment_(environment), rows_(batch.rows()), batch_(&batch) {}
  Frame(Frame& parent, const Selection& selection)
      : environment_(parent.environment_),
        rows_(selection.size()),
        parent_(&parent),
        selection_(&selection) {}

  size_t rows() const { return rows_; }

  Vector Evaluate(Node& node);

  // Evaluates a node on all rows though only `needed` of them need it. Nullopt if it is better, or
  // for an error's sake necessary, to pick those rows first.
  std::optional<Vector> TryOnAllRows(Node& node, size_t needed);

  // Whether a row costs less to compute than to pick.
  bool IsCheap(const Node& node);

 private:
  // For nodes that depend on at most one column, which is this.
  Frame(const Vector& only_column, const Environment& environment)
      : environment_(environment), rows_(only_column.size), only_column_(&only_column) {}

  const Vector& Column(size_t index);
  // The node's only column if that is coded, else null.
  const Vector* CodedColumn(const Node& node);
  std::optional<Vector> Recall(size_t memo) const;

  Vector Compute(Node& node);
  std::optional<Vector> ComputeByDictionary(Node& node, const Vector& coded);
  std::optional<Vector> ComputeByRange(Node& node);
  // Puts the node's result for NULL in the rows where its only column is that.
  Vector WithResultForNulls(Node& node, Vector result, const Vector& column);
  Vector ComputeStep(Node& node);
  Vector ComputeCall(Node& node);
  Vector ComputeRange(Node& node);
  Vector ComputeJunction(Node& node);
  Vector ComputeCase(Node& node);
  Vector ComputeCoalesce(Node& node);
  Vector ComputeIn(Node& node);

  // `count` is the number of `rows` that are set.
  Branch EvaluateBranch(Node& node, const Mask& rows, size_t count);
  // The same with a value for every row, which for the others means nothing.
  Vector EvaluateWhere(Node& node, const Mask& rows, size_t count);

  const Environment& environment_;
  size_t rows_;
  const Batch* batch_ = nullptr;
  const Vector* only_column_ = nullptr;
  Frame* parent_ = nullptr;
  const Selection* selection_ = nullptr;
  std::unordered_map<size_t, Vector> taken_columns_;
  std::vector<std::optional<Vector>> memos_;
};

}  // namespace threescore
