// Calls of scalar, aggregate and set-returning functions.
#include <algorithm>
#include <array>

#include "engine/binder/aggregates.h"
#include "engine/binder/builtin_names.h"
#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/overload.h"
#include "engine/binder/relations.h"
#include "engine/binder/syntax.h"
#include "engine/functions/registry.h"
#include "engine/functions/seeded_random.h"

namespace threescore::binder {
namespace {

constexpr size_t kMaxArguments = 100;

// A keyword such as current_date is a function's value, cast to a type.
struct Keyword {
  std::string_view name, function;
  TypeId type;
};
constexpr auto kKeywords = std::to_array<Keyword>({
    {"current_timestamp", "now", TypeId::kTimestampTz},
    {"current_date", "now", TypeId::kDate},
    {"current_time", "now", TypeId::kTimeTz},
    {"localtimestamp", "now", TypeId::kTimestamp},
    {"localtime", "now", TypeId::kTime},
    {"current_user", "current_user", TypeId::kName},
    {"current_role", "current_user", TypeId::kName},
    {"user", "current_user", TypeId::kName},
    {"session_user", "session_user", TypeId::kName},
    {"current_catalog", "current_database", TypeId::kName},
    {"current_schema", "current_schema", TypeId::kName},
});

std::vector<const Signature*> Overloads(std::string_view name) {
  const FunctionRegistry& registry = FunctionRegistry::Get();
  std::vector<const Signature*> all;
  const auto add = [&](auto overloads) {
    all.insert(all.end(), overloads.begin(), overloads.end());
  };
  add(registry.Scalars(name));
  add(registry.Aggregates(name));
  add(registry.TableFunctions(name));
  std::erase_if(all, [](const Signature* signature) { return signature->internal; });
  return all;
}

template <typename Function>
const Function* FindAmong(std::span<const Function* const> overloads, const Signature* signature) {
  const auto found = std::find(overloads.begin(), overloads.end(), signature);
  return found != overloads.end() ? *found : nullptr;
}

SqlError NoFunction(const ast::QualifiedName& name, std::span<const Type> types, bool ambiguous) {
  std::string call = Dotted(name) + '(';
  for (const Type& type : types) call += (&type == types.data() ? "" : ", ") + TypeLabel(type);
  call += ')';
  if (ambiguous) {
    return SqlError(SqlState::kAmbiguousFunction, "function {} is not unique", call)
        .Hint(
            "Could not choose a best candidate function. You might need to add explicit type "
            "casts.");
  }
  if (IsPostgresFunction(name.name) && Overloads(name.name).empty()) {
    return NotSupported("function " + name.name);
  }
  return SqlError(SqlState::kUndefinedFunction, "function {} does not exist", call)
      .Hint(
          "No function matches the given name and argument types. You might need to add "
          "explicit type casts.");
}

void RefuseAggregateSyntax(const ast::FunctionCall& call, int offset) {
  const std::string name = Dotted(call.name);
  const std::string what = call.star                ? name + "(*)"
                           : call.distinct          ? "DISTINCT"
                           : call.within_group      ? "WITHIN GROUP"
                           : !call.order_by.empty() ? "ORDER BY"
                           : call.filter != nullptr ? "FILTER"
                                                    : "";
  if (what.empty() && call.over == nullptr) return;
  if (what.empty()) {
    throw SqlError(SqlState::kWrongObjectType,
                   "OVER specified, but {} is not a window function nor an aggregate function",
                   name)
        .At(offset);
  }
  throw SqlError(SqlState::kWrongObjectType, "{} specified, but {} is not an aggregate function",
                 what, name)
      .At(offset);
}

ExprPtr AddSetCall(Scope& scope, const TableFunction& function, std::vector<ExprPtr> arguments,
                   const Type& result, const ast::Expr& syntax) {
  if (!scope.clause->allows_set_calls) {
    throw SqlError(SqlState::kFeatureNotSupported, "set-returning functions are not allowed in {}",
                   scope.clause->name)
        .At(syntax.offset);
  }
  scope.last_set_call = &syntax;
  return Defer(scope.binding, {.kind = Deferred::Kind::kSetCall,
                               .column = scope.binding.NewColumn(result, function.name),
                               .arguments = std::move(arguments),
                               .function = function.id});
}

// As in date(now()). Null if the call is no such cast.
ExprPtr TryCallAsCast(Binding& binding, const ast::FunctionCall& call,
                      std::span<const Operand> operands) {
  const std::optional<Type> type = FindType(call.name.name);
  if (!type || type->id == TypeId::kUnknown || operands.size() != 1) return nullptr;
  return TryCoerce(binding, operands[0], *type, CastContext::kExplicit);
}

std::vector<Operand> BindArguments(Scope& scope, const ast::FunctionCall& call) {
  const ast::Literal* name = RelationArgument(call);
  if (name == nullptr) return BindExprs(scope, call.arguments);
  const ast::Expr* first = call.arguments[0].get();
  const int64_t oid = RelationOidOf(scope.binding, name->text, StartOffset(*first));
  std::vector<Operand> operands =
      BindExprs(scope, {call.arguments.begin() + 1, call.arguments.end()});
  operands.insert(operands.begin(), {MakeConstant(Value(oid), TypeId::kOid), first});
  return operands;
}

}  // namespace

ExprPtr BindNode(Scope& scope, const ast::FunctionCall& node, const ast::Expr& syntax) {
  Binding& binding = scope.binding;
  const CallStart start(scope);
  std::vector<Operand> operands = BindArguments(scope, node);
  if (node.within_group) {
    for (const ast::SortKey& key : node.order_by) operands.push_back(BindExpr(scope, *key.expr));
  }
  ExprPtr filter = BindCondition(scope, kAggregateFilter, node.filter);
  if (operands.size() > kMaxArguments) {
    throw SqlError(SqlState::kTooManyArguments, "cannot pass more than {} arguments to a function",
                   kMaxArguments)
        .At(syntax.offset);
  }

  const std::string& name = node.name.name;
  const std::vector<Type> given = TypesOf(operands);
  std::vector<const Signature*> best;
  if (MayBeBuiltIn(node.name, binding.context.catalog)) {
    best = BestOverloads(Overloads(name), given, /*is_operator=*/false);
    if (ExprPtr cast = best.empty() ? TryCallAsCast(binding, node, operands) : nullptr) {
      RefuseAggregateSyntax(node, syntax.offset);
      return cast;
    }
  }
  if (best.size() != 1) throw NoFunction(node.name, given, !best.empty()).At(syntax.offset);

  const FunctionRegistry& registry = FunctionRegistry::Get();
  const AggregateFunction* const aggregate = FindAmong(registry.Aggregates(name), best[0]);
  if (aggregate != nullptr && aggregate->kind == AggregateFunction::Kind::kHypothetical) {
    return BindHypotheticalCall(scope, {node, syntax, start, operands, filter});
  }
  const CallTypes types = Instantiate(*best[0], given);
  std::vector<ExprPtr> arguments;
  arguments.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    arguments.push_back(CoerceArgument(binding, operands[i], types.arguments[i]));
    // Only a literal for a scalar function of any type stays unknown, as pg_typeof shows.
    if (aggregate != nullptr || arguments[i]->kind != ExprKind::kConstant) {
      arguments[i] = UnknownAsText(binding, {arguments[i]});
    }
  }

  if (aggregate != nullptr) {
    return BindAggregateCall(scope, {node, syntax, start, operands, filter}, *aggregate,
                             std::move(arguments), types.result);
  }
  RefuseAggregateSyntax(node, syntax.offset);
  if (const TableFunction* function = FindAmong(registry.TableFunctions(name), best[0])) {
    if (scope.clause == &kFromFunction) {
      RefuseSetCalls(scope, start.last_set_call,
                     "set-returning functions must appear at top level of FROM");
    }
    return AddSetCall(scope, *function, std::move(arguments), types.result, syntax);
  }
  const ScalarFunction& function =
      FollowingSeed(registry.ScalarById(best[0]->id), binding.context.environment);
  if (function.volatility == Volatility::kVolatile) ++binding.volatile_calls;
  return MakeCall(function, std::move(arguments), types.result);
}

ExprPtr BindNode(Scope& /*scope*/, const ast::ValueFunction& node, const ast::Expr& syntax) {
  const auto* keyword = std::ranges::find(kKeywords, node.name, &Keyword::name);
  if (keyword == kKeywords.end()) throw NotSupported(node.name).At(syntax.offset);
  const ScalarFunction& function = FunctionRegistry::Get().Scalar(keyword->function, {});
  return MakeCast(
      MakeCall(function, {}, function.result),
      node.precision < 0 ? keyword->type : WithModifiers(keyword->type, {node.precision}),
      CastContext::kExplicit);
}

ExprPtr CallBuiltIn(std::string_view name, std::vector<ExprPtr> arguments, Type result) {
  const auto overloads = FunctionRegistry::Get().Scalars(name);
  CHECK(overloads.size() == 1);
  return MakeCall(*overloads[0], std::move(arguments), std::move(result));
}

void RefuseSetCalls(const Scope& scope, const ast::Expr* before, std::string_view message) {
  if (scope.last_set_call == before) return;
  SqlError error(SqlState::kFeatureNotSupported, "{}", message);
  if (scope.clause != &kFromFunction) {
    error.Hint("You might be able to move the set-returning function into a LATERAL FROM item.");
  }
  throw error.At(scope.last_set_call->offset);
}

}  // namespace threescore::binder
