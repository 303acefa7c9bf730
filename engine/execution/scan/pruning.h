#pragma once

#include <optional>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/expression/evaluator.h"
#include "engine/plan/plan.h"

namespace threescore {

// The distribution that a filter with an equality on each hash key confines the rows to.
std::optional<size_t> OnlyDistribution(const Scan& scan);

// Decides which zones a scan need not read, from its filter and its join filters. It may keep a
// zone that has no match; it never skips one that has. Requires that the join filters are built.
class ZonePruner {
 public:
  ZonePruner(const Scan& scan, const NodeContext& context);

  // The numbers of the file's zones that are this node's and may hold a match.
  std::vector<size_t> ZonesToRead(const ColumnFile& file);

 private:
  // What the zone map says of a column, as the columns of the batch that `may_match_` reads.
  struct Bounds {
    ExprPtr min, max, has_values, has_nulls;
  };

  ExprPtr MayMatch(const ExprPtr& predicate);
  ExprPtr MayCompare(const Expr& column, CompareOp op, const ExprPtr& constant);
  Bounds BoundsOf(const Expr& column);

  const Scan& scan_;
  const NodeContext& context_;
  std::vector<size_t> bounded_columns_;  // Places in Scan::columns.
  std::optional<Evaluator> may_match_;
  std::optional<size_t> only_distribution_;
};

}  // namespace threescore
