// Tells from the bounds of some rows whether any of them can pass a scan's filter. It may keep rows
// that have no match; it never skips any that have.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/expression/evaluator.h"
#include "engine/plan/plan.h"

namespace threescore {

// `column op constant`, whichever way round it was written. The constant is not NULL.
struct ColumnComparison {
  const Expr& column;
  CompareOp op;
  const ExprPtr& constant;
};
std::optional<ColumnComparison> AsColumnComparison(const Expr& expr);

// What a join's filter lets through of a column, as its integers are held.
struct ColumnRange {
  ColumnId column = 0;
  IntRange range;
};

class BoundsFilter {
 public:
  enum class Bounds : uint8_t {
    kOfZones,          // Of any column, ordered as it is held.
    kOfPartitionKeys,  // Of the partition field alone, in SQL's order.
  };

  BoundsFilter(const Scan& scan, Bounds bounds, std::span<const ColumnRange> ranges,
               const Environment& environment);

  // The fields whose bounds it needs. If there are none, it skips nothing.
  const std::vector<FieldId>& fields() const { return fields_; }
  // For each of fields(), `bounds` has the least value and the greatest, which are NULL if unknown,
  // whether there are values, and whether there are NULLs. Gives 0 for each row to skip, else 1.
  std::vector<uint8_t> MayMatch(const Batch& bounds);

 private:
  struct Columns {
    ExprPtr min, max, has_values, has_nulls;
  };

  ExprPtr Translate(const ExprPtr& predicate);
  ExprPtr MayBeAmong(const Expr& column, std::vector<ExprPtr> items);
  ExprPtr MayCompare(const Expr& column, CompareOp op, const ExprPtr& constant);
  FieldId FieldOf(const Expr& column) const;
  bool HasBounds(const Expr& column) const;
  Columns ColumnsOf(const Expr& column);

  const Scan& scan_;
  const Bounds bounds_;
  std::vector<FieldId> fields_;
  std::optional<Evaluator> may_match_;
};

// For each file of the scan's table, 0 if its partition keys rule it out, else 1.
std::vector<uint8_t> FilesThatMayMatch(const Scan& scan, std::span<const ColumnRange> ranges,
                                       const Environment& environment);

}  // namespace threescore
