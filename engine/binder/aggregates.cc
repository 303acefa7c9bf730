#include "engine/binder/aggregates.h"

#include <algorithm>
#include <array>

#include "engine/binder/collations.h"
#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/overload.h"
#include "engine/binder/syntax.h"
#include "engine/expression/shorthands.h"
#include "engine/functions/registry.h"

namespace threescore::binder {
namespace {

using AggregateKind = AggregateFunction::Kind;

constexpr size_t kMaxGroupingArguments = 31;

// An aggregate belongs to the innermost query that its aggregated arguments refer to. What a
// common table from outside the call refers to does not count.
Scope& OwnerOfAggregate(Scope& scope, const CallStart& start, int offset) {
  std::optional<ScopeId> innermost;
  for (const Reference& reference : scope.binding.ReferencesSince(start.aggregated)) {
    if (reference.written_in > scope.id)
      innermost = std::max(innermost.value_or(0), reference.scope);
  }
  const ScopeId id = innermost.value_or(scope.id);
  for (const Reference& reference : scope.binding.ReferencesSince(start.references)) {
    if (reference.written_in > scope.id && reference.scope > id) {
      throw SqlError(
          SqlState::kGroupingError,
          "outer-level aggregate cannot contain a lower-level variable in its direct arguments")
          .At(reference.offset);
    }
    if (reference.written_in < scope.id && reference.written_in > id) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "outer-level aggregate cannot use a nested CTE")
          .At(offset);
    }
    if (reference.is_aggregate && reference.scope == id) {
      throw SqlError(SqlState::kGroupingError, "aggregate function calls cannot be nested")
          .At(reference.offset);
    }
  }
  Scope* owner = &scope;
  while (owner->id != id) owner = owner->parent;
  return *owner;
}

bool SameValue(Binding& binding, const ExprPtr& a, const ExprPtr& b) {
  return a && b ? Equivalent(binding, *a, *b) && !IsVolatile(*a) : a == b;
}

// For two aggregates or two window calls.
bool SameInputs(Binding& binding, const auto& a, const auto& b) {
  const auto same = [&](const ExprPtr& x, const ExprPtr& y) { return SameValue(binding, x, y); };
  return a.function == b.function && same(a.filter, b.filter) &&
         std::ranges::equal(a.arguments, b.arguments, same);
}

bool SameAggregate(Binding& binding, const PendingAggregate& a, const PendingAggregate& b) {
  const auto same_key = [&](const BoundSortKey& x, const BoundSortKey& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first &&
           SameValue(binding, x.expr, y.expr);
  };
  return a.distinct == b.distinct && (a.grouping == nullptr) == (b.grouping == nullptr) &&
         SameInputs(binding, a, b) && std::ranges::equal(a.order, b.order, same_key);
}

// Gives the aggregates of one call to the query that they belong to, and returns their columns.
std::vector<ExprPtr> AddAggregates(Scope& scope, std::vector<PendingAggregate> aggregates,
                                   const CallStart& start, int offset) {
  Binding& binding = scope.binding;
  RefuseSetCalls(scope, start.last_set_call,
                 "aggregate function calls cannot contain set-returning function calls");
  if (scope.last_window_call != start.last_window_call) {
    throw SqlError(SqlState::kGroupingError,
                   "aggregate function calls cannot contain window function calls")
        .At(scope.last_window_call->offset);
  }
  Scope& owner = OwnerOfAggregate(scope, start, offset);
  if (!owner.clause->allows_aggregates) {
    throw SqlError(
        SqlState::kGroupingError, "{} are not allowed in {}",
        aggregates[0].grouping != nullptr ? "grouping operations" : "aggregate functions",
        owner.clause->name)
        .At(offset);
  }
  // From here on the query uses the aggregates, not the columns in them.
  std::vector<Reference>& references = binding.references;
  references.erase(std::remove_if(references.begin() + start.references, references.end(),
                                  [&](const Reference& r) { return r.scope == owner.id; }),
                   references.end());
  std::vector<ExprPtr> columns;
  for (PendingAggregate& aggregate : aggregates) {
    const auto known = std::ranges::find_if(owner.aggregates, [&](const PendingAggregate& other) {
      return SameAggregate(binding, aggregate, other);
    });
    columns.push_back(known != owner.aggregates.end()
                          ? known->column.Ref()
                          : owner.aggregates.emplace_back(std::move(aggregate)).column.Ref());
    references.push_back({owner.id, columns.back(), offset, /*is_aggregate=*/true});
  }
  return columns;
}

// Whether the call is written as its kind of function must be.
void CheckForm(const AggregateSyntax& call, AggregateKind kind) {
  const ast::FunctionCall& node = call.node;
  const std::string name = Dotted(node.name);
  const auto require = [&](bool holds, fmt::format_string<const std::string&> message,
                           SqlState state = SqlState::kWrongObjectType) {
    if (!holds) throw SqlError(state, message, name).At(call.syntax.offset);
  };
  constexpr SqlState kRefused = SqlState::kFeatureNotSupported;
  if (kind == AggregateKind::kWindow) {
    require(node.over != nullptr, "window function {} requires an OVER clause");
    require(!node.within_group, "window function {} cannot have WITHIN GROUP");
  } else if (kind == AggregateKind::kPlain) {
    require(!node.within_group,
            "{} is not an ordered-set aggregate, so it cannot have WITHIN GROUP");
    require(node.star || !call.operands.empty(),
            "{}(*) must be used to call a parameterless aggregate function");
  } else {
    require(node.within_group, "WITHIN GROUP is required for ordered-set aggregate {}");
    require(node.over == nullptr, "OVER is not supported for ordered-set aggregate {}", kRefused);
  }
  if (node.over == nullptr) return;
  require(!node.distinct, "DISTINCT is not implemented for window functions", kRefused);
  require(node.order_by.empty(), "aggregate ORDER BY is not implemented for window functions",
          kRefused);
  require(node.filter == nullptr || kind != AggregateKind::kWindow,
          "FILTER is not implemented for non-aggregate window functions", kRefused);
}

bool SameWindow(const PendingWindow& a, const PendingWindow& b) {
  return SameSyntax({ast::FunctionCall{.over = a.over}}, {ast::FunctionCall{.over = b.over}});
}

ExprPtr AddWindowCall(Scope& scope, const AggregateSyntax& call, PendingWindow window) {
  RefuseSetCalls(scope, call.start.last_set_call,
                 "window function calls cannot contain set-returning function calls");
  if (scope.last_window_call != call.start.last_window_call) {
    throw SqlError(SqlState::kWindowingError, "window function calls cannot be nested")
        .At(scope.last_window_call->offset);
  }
  if (!scope.clause->allows_windows) {
    throw SqlError(SqlState::kWindowingError, "window functions are not allowed in {}",
                   scope.clause->name)
        .At(call.syntax.offset);
  }
  scope.last_window_call = &call.syntax;
  for (const PendingWindow& known : scope.windows) {
    if (SameInputs(scope.binding, window, known) && SameWindow(window, known)) {
      return known.column.Ref();
    }
  }
  return scope.windows.emplace_back(std::move(window)).column.Ref();
}

// With DISTINCT, PostgreSQL sorts by all arguments, after the keys that are given.
void OrderDistinctRows(Binding& binding, const AggregateSyntax& call, PendingAggregate& aggregate) {
  for (size_t i = 0; i < aggregate.order.size(); ++i) {
    const auto is_key = [&](const Operand& operand) {
      return Equivalent(binding, *UnknownAsText(binding, operand), *aggregate.order[i].expr);
    };
    const auto argument = std::ranges::find_if(call.operands, is_key);
    if (argument == call.operands.end()) {
      throw SqlError(SqlState::kInvalidColumnReference,
                     "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument "
                     "list")
          .At(StartOffset(*call.node.order_by[i].expr));
    }
    aggregate.order[i].expr = aggregate.arguments[argument - call.operands.begin()];
  }
  for (size_t i = 0; i < aggregate.arguments.size(); ++i) {
    const Operand argument{aggregate.arguments[i], call.operands[i].syntax};
    aggregate.order.push_back({AsKey(binding, argument, "equality")});
  }
}

// Floats round by the order of their additions.
bool ShowsOrder(const AggregateFunction& function, const PendingAggregate& aggregate, bool asked) {
  return function.parts.empty() || (asked && IsFloat(aggregate.column.type.id));
}

// Swaps a percentile for its twin that sorts the values itself, where that serves.
void PreferUnsortedTwin(const AggregateFunction& function, PendingAggregate& aggregate) {
  const Type& type = aggregate.arguments.back()->type;
  const bool is_word = type.representation() == Representation::kInteger || IsFloat(type.id);
  constexpr int kWordDigits = 18;
  const bool is_short_decimal = type.id == TypeId::kNumeric && type.typmod >= 0 &&
                                type.precision() <= kWordDigits && type.scale() >= 0 &&
                                type.scale() <= type.precision();
  if (!((is_word && OrdersAsHeld(type)) || is_short_decimal) || aggregate.order[0].descending)
    return;
  for (const auto* twin : FunctionRegistry::Get().Aggregates("unsorted_" + function.name)) {
    if (twin->arguments != function.arguments) continue;
    aggregate.function = twin->id;
    aggregate.order.clear();
  }
}

[[noreturn]] void ThrowWrongSplit(const AggregateSyntax& call, const std::string& hint) {
  std::string types;
  for (const Operand& operand : call.operands) {
    types += (types.empty() ? "" : ", ") + TypeLabel(operand.type());
  }
  throw SqlError(SqlState::kUndefinedFunction, "function {}({}) does not exist",
                 Dotted(call.node.name), types)
      .Hint("{}", hint)
      .At(call.syntax.offset);
}

// Whether the row `values` sorts before `supposed`; `tied` if neither does.
ExprPtr SortsBefore(std::span<const BoundSortKey> values, std::span<const ExprPtr> supposed,
                    bool tied) {
  ExprPtr before = MakeBool(tied);
  for (size_t i = values.size(); i-- > 0;) {
    const auto& [value, descending, nulls_first] = values[i];
    before = MakeCase(
        {MakeCompare(CompareOp::kNotDistinct, value, supposed[i]), before, MakeIsNull(value),
         MakeBool(nulls_first), MakeIsNull(supposed[i]), MakeBool(!nulls_first),
         MakeCompare(descending ? CompareOp::kGreater : CompareOp::kLess, value, supposed[i])},
        TypeId::kBool);
  }
  return before;
}

ExprPtr Arithmetic(std::string_view symbol, TypeId type, const ExprPtr& a, const ExprPtr& b) {
  return MakeCall(
      FunctionRegistry::Get().Scalar(symbol, {type, type}),
      {MakeCast(a, type, CastContext::kExplicit), MakeCast(b, type, CastContext::kExplicit)}, type);
}

}  // namespace

ExprPtr AsKey(Binding& binding, const Operand& operand, std::string_view purpose, int offset) {
  ExprPtr key = UnknownAsText(binding, operand);
  RequireCollation(key->type, offset >= 0 ? offset : operand.offset());
  if (key->type.id != TypeId::kVoid && IsComparable(key->type)) return key;
  SqlError error(SqlState::kUndefinedFunction, "could not identify an {} operator for type {}",
                 purpose, TypeLabel(key->type));
  if (purpose == "ordering") error.Hint("Use an explicit ordering operator or modify the query.");
  throw error.At(offset).At(operand.offset());
}

std::vector<BoundSortKey> BindSortKeys(Scope& scope, const std::vector<ast::SortKey>& keys) {
  std::vector<BoundSortKey> bound;
  bound.reserve(keys.size());
  for (const ast::SortKey& key : keys) {
    bound.push_back({AsKey(scope.binding, BindExpr(scope, *key.expr), "ordering"), key.descending,
                     key.nulls_first});
  }
  return bound;
}

ExprPtr BindAggregateCall(Scope& scope, const AggregateSyntax& call,
                          const AggregateFunction& function, std::vector<ExprPtr> arguments,
                          const Type& result) {
  Binding& binding = scope.binding;
  const ast::FunctionCall& node = call.node;
  CheckForm(call, function.kind);
  const Column column = binding.NewColumn(result, function.name);
  if (node.over != nullptr) {
    return AddWindowCall(scope, call,
                         {column, function.id, std::move(arguments), call.filter, node.over});
  }

  PendingAggregate aggregate{column, function.id, std::move(arguments), node.distinct, call.filter};
  if (node.within_group) {
    const size_t direct = aggregate.arguments.size() - 1;
    if (node.arguments.size() != direct) {
      ThrowWrongSplit(
          call, fmt::format("There is an ordered-set aggregate {}, but it requires {} "
                            "direct argument{}, not {}.",
                            function.name, direct, direct == 1 ? "" : "s", node.arguments.size()));
    }
    aggregate.direct.assign(aggregate.arguments.begin(), aggregate.arguments.end() - 1);
    const Operand sorted{aggregate.arguments.back(), call.operands.back().syntax};
    aggregate.order = {{AsKey(binding, sorted, "ordering"), node.order_by[0].descending}};
    PreferUnsortedTwin(function, aggregate);
  } else {
    aggregate.order = BindSortKeys(scope, node.order_by);
    if (node.distinct) OrderDistinctRows(binding, call, aggregate);
    if (!ShowsOrder(function, aggregate, !node.order_by.empty())) aggregate.order.clear();
  }
  return AddAggregates(scope, {std::move(aggregate)}, call.start, call.syntax.offset)[0];
}

// Nothing is sorted: each result follows from how many rows go before the supposed one.
ExprPtr BindHypotheticalCall(Scope& scope, const AggregateSyntax& call) {
  Binding& binding = scope.binding;
  const ast::FunctionCall& node = call.node;
  const std::string& name = node.name.name;
  CheckForm(call, AggregateKind::kHypothetical);
  const size_t width = node.order_by.size();
  if (node.arguments.size() != width) {
    ThrowWrongSplit(call, fmt::format("To use the hypothetical-set aggregate {}, the number of "
                                      "hypothetical direct arguments (here {}) must match the "
                                      "number of ordering columns (here {}).",
                                      name, node.arguments.size(), width));
  }
  std::vector<ExprPtr> supposed;
  std::vector<BoundSortKey> values;
  for (size_t i = 0; i < width; ++i) {
    const Operand &direct = call.operands[i], &sorted = call.operands[width + i];
    const Type type = CommonType(std::array{sorted, direct}, "WITHIN GROUP");
    const Operand value{CoerceImplicitly(binding, sorted, type), sorted.syntax};
    supposed.push_back(Once(binding, CoerceImplicitly(binding, direct, type)));
    values.push_back({Once(binding, AsKey(binding, value, "ordering")), node.order_by[i].descending,
                      node.order_by[i].nulls_first});
  }

  const FunctionRegistry& registry = FunctionRegistry::Get();
  const auto count_where = [&](const ExprPtr& filter) {
    return PendingAggregate{.column = binding.NewColumn(TypeId::kInt8, "count"),
                            .function = registry.Aggregate("count", {}).id,
                            .filter = filter,
                            .direct = supposed};
  };
  const bool cumulative = name == "cume_dist", relative = cumulative || name == "percent_rank";
  const ExprPtr filter = call.filter != nullptr ? Once(binding, call.filter) : nullptr;
  std::vector aggregates = {
      count_where(MakeAnd({filter, SortsBefore(values, supposed, cumulative)}))};
  if (relative) aggregates.push_back(count_where(filter));
  if (name == "dense_rank") {
    // count looks for NULLs in its first argument only, and DISTINCT at all of them.
    PendingAggregate& different = aggregates[0];
    different.function = registry.Aggregate("count", {TypeId::kAny}).id;
    different.distinct = true;
    different.arguments = {MakeBool(true)};
    for (const BoundSortKey& value : values) different.arguments.push_back(value.expr);
  }
  const std::vector<ExprPtr> counts =
      AddAggregates(scope, std::move(aggregates), call.start, call.syntax.offset);

  const ExprPtr one = MakeBigint(1);
  const auto next = [&](const ExprPtr& count) {
    return Arithmetic("+", TypeId::kInt8, count, one);
  };
  if (!relative) return next(counts[0]);
  if (cumulative) return Arithmetic("/", TypeId::kFloat8, next(counts[0]), next(counts[1]));
  return Arithmetic("/", TypeId::kFloat8, counts[0],
                    CallBuiltIn("greatest", {counts[1], one}, TypeId::kInt8));
}

ExprPtr BindNode(Scope& scope, const ast::GroupingCall& node, const ast::Expr& syntax) {
  if (node.arguments.size() > kMaxGroupingArguments) {
    throw SqlError(SqlState::kTooManyArguments, "GROUPING must have fewer than {} arguments",
                   kMaxGroupingArguments + 1)
        .At(syntax.offset);
  }
  const CallStart start(scope);
  PendingAggregate call{.column = scope.binding.NewColumn(TypeId::kInt4, "grouping"),
                        .grouping = &node};
  for (const Operand& operand : BindExprs(scope, node.arguments)) {
    call.arguments.push_back(UnknownAsText(scope.binding, operand));
  }
  return AddAggregates(scope, {std::move(call)}, start, syntax.offset)[0];
}

}  // namespace threescore::binder
