// Comparing a bare column lets a scan use its bounds and narrow values, and lets a join use its
// distribution. So a cast that keeps the order and loses nothing is moved to the constant.
#include <algorithm>
#include <optional>
#include <utility>

#include "engine/expression/evaluator.h"
#include "engine/planner/draft/properties.h"
#include "engine/planner/expressions/simplify.h"

namespace threescore::planner {
namespace {

using enum TypeId;

// Casting back gives a nearest value of the narrow type, or fails.
constexpr std::pair<TypeId, TypeId> kWideningCasts[] = {
    {kInt2, kInt4},      {kInt2, kInt8},    {kInt4, kInt8},   {kInt2, kNumeric},
    {kInt4, kNumeric},   {kInt8, kNumeric}, {kInt2, kFloat8}, {kInt4, kFloat8},
    {kDate, kTimestamp}, {kVarchar, kText}, {kName, kText}};

// The argument of a widening cast, or a null pointer.
ExprPtr Widened(const Expr& expr) {
  if (expr.kind != ExprKind::kCall || !IsCast(*expr.function) || expr.type.typmod >= 0 ||
      expr.type.collation != expr.arguments[0]->type.collation) {
    return nullptr;
  }
  const std::pair cast(expr.arguments[0]->type.id, expr.type.id);
  const bool widens = std::ranges::find(kWideningCasts, cast) != std::end(kWideningCasts);
  return widens ? expr.arguments[0] : nullptr;
}

ExprPtr WithoutCastInFamily(const ExprPtr& expr) {
  const ExprPtr narrow = Widened(*expr);
  return narrow != nullptr && SameEqualityFamily(narrow->type, expr->type) ? narrow : expr;
}

struct Narrowed {
  ExprPtr constant;
  int order;  // Against the original.
};

std::optional<Narrowed> NarrowConstant(const ExprPtr& constant, const Type& type,
                                       const Environment& environment) {
  const auto cast = [&](const ExprPtr& from, const Type& to) {
    return MakeConstant(EvaluateConstant(MakeCast(from, to, CastContext::kExplicit), environment),
                        to);
  };
  try {
    ExprPtr narrow = cast(constant, type.Unconstrained());
    const Type wide = constant->type.Unconstrained();
    const int order = CompareValues(wide, cast(narrow, wide)->value, constant->value);
    return Narrowed{std::move(narrow), order};
  } catch (const SqlError&) {
    return std::nullopt;  // Out of the narrow type's range.
  }
}

ExprPtr UnwrapList(const ExprPtr& list, const Environment& environment) {
  Exprs arguments = list->arguments;
  arguments[0] = WithoutCastInFamily(arguments[0]);
  if (const ExprPtr narrow = Widened(*arguments[0])) {
    arguments[0] = narrow;
    for (size_t i = 1; i < arguments.size(); ++i) {
      if (!IsConstant(*arguments[i])) return list;
      const auto narrowed = NarrowConstant(arguments[i], narrow->type, environment);
      if (!narrowed || narrowed->order != 0) return list;
      arguments[i] = narrowed->constant;
    }
  }
  return arguments[0] == list->arguments[0] ? list : WithArguments(*list, std::move(arguments));
}

}  // namespace

ExprPtr UnwrapCasts(const ExprPtr& comparison, const Environment& environment) {
  if (comparison->kind == ExprKind::kIn) return UnwrapList(comparison, environment);
  CompareOp op = comparison->op;
  ExprPtr left = WithoutCastInFamily(comparison->arguments[0]);
  ExprPtr right = WithoutCastInFamily(comparison->arguments[1]);
  if (IsConstant(*left)) {
    std::swap(left, right);
    op = Commute(op);
  }
  if (const ExprPtr narrow = Widened(*left); narrow != nullptr && IsConstant(*right)) {
    const bool below = op == CompareOp::kLess || op == CompareOp::kLessOrEqual;
    const bool above = op == CompareOp::kGreater || op == CompareOp::kGreaterOrEqual;
    const auto narrowed = NarrowConstant(right, narrow->type, environment);
    if (narrowed && (narrowed->order == 0 || below || above)) {
      if (narrowed->order < 0) op = below ? CompareOp::kLessOrEqual : CompareOp::kGreater;
      if (narrowed->order > 0) op = below ? CompareOp::kLess : CompareOp::kGreaterOrEqual;
      left = narrow;
      right = narrowed->constant;
    }
  }
  if (left == comparison->arguments[0] && right == comparison->arguments[1]) return comparison;
  return MakeCompare(op, std::move(left), std::move(right));
}

}  // namespace threescore::planner
