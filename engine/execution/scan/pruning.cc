#include "engine/execution/scan/pruning.h"

#include <algorithm>
#include <numeric>

#include "engine/execution/join/join_filter.h"
#include "engine/execution/stream.h"
#include "engine/vector/booleans.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

constexpr size_t kBoundsPerColumn = 4;

struct ColumnComparison {
  const Expr& column;
  CompareOp op;
  const ExprPtr& constant;
};

std::optional<ColumnComparison> AsColumnComparison(const Expr& expr) {
  if (expr.kind != ExprKind::kCompare) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const ExprPtr& other = expr.arguments[1 - side];
    if (expr.arguments[side]->kind == ExprKind::kColumn && other->kind == ExprKind::kConstant &&
        !other->value.is_null()) {
      return ColumnComparison{*expr.arguments[side], side == 0 ? expr.op : Commute(expr.op), other};
    }
  }
  return std::nullopt;
}

// A column or constant, in a type that is ordered as bounds are: by the integers or bytes held.
ExprPtr AsHeld(Expr expr) {
  if (!OrdersAsHeld(expr.type))
    expr.type = expr.type.id == TypeId::kEnum ? TypeId::kInt4 : expr.type.id;
  return std::make_shared<Expr>(std::move(expr));
}

Vector ZoneFlags(size_t zones, const auto& test) {
  const Mask flags = AllocateArray<uint8_t>(zones);
  for (size_t i = 0; i < zones; ++i) flags.get()[i] = test(i);
  return BoolsFromMask(flags, zones);
}

}  // namespace

std::optional<size_t> OnlyDistribution(const Scan& scan) {
  const TableShape& shape = scan.table->shape;
  if (shape.distribution != DistributionKind::kHash) return std::nullopt;
  const std::vector<ExprPtr> terms = Conjuncts(scan.filter);
  std::vector<Type> types;
  std::vector<Vector> keys;
  for (const FieldId key : shape.hash_keys) {
    const auto term = std::ranges::find_if(terms, [&](const ExprPtr& candidate) {
      const auto comparison = AsColumnComparison(*candidate);
      return comparison && comparison->op == CompareOp::kEqual &&
             scan.fields[PositionIn(scan.columns, comparison->column.column)] == key;
    });
    if (term == terms.end()) return std::nullopt;
    const Expr& constant = *AsColumnComparison(**term)->constant;
    types.push_back(constant.type);
    keys.push_back(Vector::Constant(constant.type, constant.value, 1));
  }
  uint8_t distribution = 0;
  ComputeDistributions(types, keys, {&distribution, 1});
  return distribution;
}

ZonePruner::ZonePruner(const Scan& scan, const NodeContext& context)
    : scan_(scan), context_(context), only_distribution_(OnlyDistribution(scan)) {
  std::vector<ExprPtr> terms = {scan.filter ? MayMatch(scan.filter) : nullptr};
  for (const JoinFilterUse& use : scan.join_filters) {
    const JoinFilter* filter = context.FindJoinFilter(use);
    if (filter == nullptr) continue;
    const ExprPtr column = AsHeld(*scan.columns[PositionIn(scan.columns, use.column)].Ref());
    const IntRange range = filter->range();
    terms.push_back(MakeBool(range.min <= range.max));
    terms.push_back(MayCompare(*column, CompareOp::kGreaterOrEqual,
                               MakeConstant(Value(range.min), column->type)));
    terms.push_back(
        MayCompare(*column, CompareOp::kLessOrEqual, MakeConstant(Value(range.max), column->type)));
  }
  if (bounded_columns_.empty()) return;
  std::vector<ColumnId> input(bounded_columns_.size() * kBoundsPerColumn);
  std::iota(input.begin(), input.end(), 0);
  may_match_.emplace(std::vector{MakeAnd(std::move(terms))}, input, context.environment);
}

// An expression over zone bounds that is false only if no row of the zone can satisfy `predicate`.
// Null if nothing can be said.
ExprPtr ZonePruner::MayMatch(const ExprPtr& predicate) {
  const std::vector<ExprPtr>& arguments = predicate->arguments;
  if (predicate->kind == ExprKind::kAnd || predicate->kind == ExprKind::kOr) {
    std::vector<ExprPtr> terms(arguments.size());
    std::ranges::transform(arguments, terms.begin(),
                           [this](const ExprPtr& term) { return MayMatch(term); });
    if (predicate->kind == ExprKind::kAnd) return MakeAnd(std::move(terms));
    return std::ranges::count(terms, nullptr) > 0 ? nullptr : MakeOr(std::move(terms));
  }
  if (const auto comparison = AsColumnComparison(*predicate)) {
    return MayCompare(comparison->column, comparison->op, comparison->constant);
  }
  if (arguments.empty() || arguments[0]->kind != ExprKind::kColumn) return nullptr;
  const Expr& column = *arguments[0];
  if (predicate->kind == ExprKind::kIsNull) return BoundsOf(column).has_nulls;
  if (predicate->kind != ExprKind::kIn) return nullptr;
  std::vector<ExprPtr> items(arguments.begin() + 1, arguments.end());
  std::erase_if(items, [](const ExprPtr& item) { return item->value.is_null(); });
  if (items.empty()) return nullptr;
  const auto [least, greatest] =
      std::ranges::minmax(items, [&](const ExprPtr& a, const ExprPtr& b) {
        return CompareValues(column.type, a->value, b->value) < 0;
      });
  return MakeAnd({MayCompare(column, CompareOp::kGreaterOrEqual, least),
                  MayCompare(column, CompareOp::kLessOrEqual, greatest)});
}

ExprPtr ZonePruner::MayCompare(const Expr& column, CompareOp op, const ExprPtr& constant) {
  if (!OrdersAsHeld(column.type)) {
    const bool is_equality = op == CompareOp::kEqual || op == CompareOp::kNotDistinct;
    if (!is_equality || !EqualsAsHeld(column.type) || column.type.children)
      return BoundsOf(column).has_values;
    return MayCompare(*AsHeld(column), op, AsHeld(*constant));
  }
  const Bounds bounds = BoundsOf(column);
  switch (op) {
    case CompareOp::kLess:
    case CompareOp::kLessOrEqual:
      return MakeAnd({bounds.has_values, MakeCompare(op, bounds.min, constant)});
    case CompareOp::kGreater:
    case CompareOp::kGreaterOrEqual:
      return MakeAnd({bounds.has_values, MakeCompare(op, bounds.max, constant)});
    case CompareOp::kEqual:
    case CompareOp::kNotDistinct:
      return MakeAnd({bounds.has_values, MakeCompare(CompareOp::kLessOrEqual, bounds.min, constant),
                      MakeCompare(CompareOp::kGreaterOrEqual, bounds.max, constant)});
    case CompareOp::kNotEqual:
      break;
  }
  return bounds.has_values;
}

ZonePruner::Bounds ZonePruner::BoundsOf(const Expr& column) {
  const size_t place = PositionIn(scan_.columns, column.column);
  if (scan_.fields[place] == kRowIdField) {
    const ExprPtr unknown = MakeConstant(Value(), column.type);
    return {unknown, unknown, MakeBool(true), MakeBool(false)};
  }
  const size_t index = std::ranges::find(bounded_columns_, place) - bounded_columns_.begin();
  if (index == bounded_columns_.size()) bounded_columns_.push_back(place);
  const ColumnId first = index * kBoundsPerColumn;
  return {MakeColumn(first, column.type), MakeColumn(first + 1, column.type),
          MakeColumn(first + 2, TypeId::kBool), MakeColumn(first + 3, TypeId::kBool)};
}

std::vector<size_t> ZonePruner::ZonesToRead(const ColumnFile& file) {
  const std::span<const Zone> zones = file.zones();
  std::optional<Vector> may_match;
  if (may_match_ && !zones.empty()) {
    Batch bounds(zones.size());
    for (const size_t place : bounded_columns_) {
      const ZoneMap& map = file.zone_map(scan_.table->shape.FieldById(scan_.fields[place]));
      bounds.AddColumn(map.min);
      bounds.AddColumn(map.max);
      bounds.AddColumn(
          ZoneFlags(zones.size(), [&](size_t i) { return map.null_counts[i] < zones[i].rows; }));
      bounds.AddColumn(ZoneFlags(zones.size(), [&](size_t i) { return map.null_counts[i] > 0; }));
    }
    may_match = Expand(may_match_->Evaluate(bounds)[0]);
  }
  const bool replicated = scan_.table->shape.distribution == DistributionKind::kReplicate;
  std::vector<size_t> kept;
  for (size_t i = 0; i < zones.size(); ++i) {
    const size_t distribution = zones[i].distribution;
    if (!replicated && NodeOfDistribution(distribution, context_.nodes) != context_.node) continue;
    if (only_distribution_.value_or(distribution) != distribution) continue;
    if (may_match && !may_match->IsNull(i) && may_match->values<int8_t>()[i] == 0) continue;
    kept.push_back(i);
  }
  return kept;
}

}  // namespace threescore
