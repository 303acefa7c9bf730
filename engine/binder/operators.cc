#include "engine/binder/operators.h"

#include <algorithm>
#include <array>

#include "engine/binder/builtin_names.h"
#include "engine/binder/collations.h"
#include "engine/binder/deferred.h"
#include "engine/binder/syntax.h"
#include "engine/functions/registry.h"
#include "engine/types/collation.h"

namespace threescore::binder {
namespace {

// In the order of CompareOp.
constexpr std::array<std::string_view, 6> kComparisons = {"=", "<>", "<", "<=", ">", ">="};

std::optional<CompareOp> ComparisonOf(std::string_view symbol) {
  const auto* found = std::ranges::find(kComparisons, symbol);
  if (found == kComparisons.end()) return std::nullopt;
  return static_cast<CompareOp>(found - kComparisons.begin());
}

// PostgreSQL has comparison operators for each pair of types within one of these groups.
std::vector<Signature> MakeComparisonSignatures(std::string_view symbol) {
  using enum TypeId;
  const std::vector<std::vector<TypeId>> groups = {{kInt2, kInt4, kInt8},
                                                   {kFloat4, kFloat8},
                                                   {kName, kText},
                                                   {kDate, kTimestamp, kTimestampTz},
                                                   {kNumeric},
                                                   {kBpchar},
                                                   {kBool},
                                                   {kInterval},
                                                   {kTime},
                                                   {kTimeTz},
                                                   {kOid},
                                                   {kTid},
                                                   {kXid},
                                                   {kCid},
                                                   {kXid8},
                                                   {kPgLsn},
                                                   {kAclItem},
                                                   {kInt2Vector},
                                                   {kOidVector},
                                                   {kChar},
                                                   {kBytea},
                                                   {kUuid},
                                                   {kBit},
                                                   {kVarbit},
                                                   {kInet},
                                                   {kEnum},
                                                   {kJsonb},
                                                   {kRecord},
                                                   {kArray}};
  std::vector<Signature> signatures;
  for (const std::vector<TypeId>& group : groups) {
    for (const TypeId left : group) {
      for (const TypeId right : group) {
        signatures.push_back(
            {.name = std::string(symbol), .arguments = {left, right}, .result = kBool});
      }
    }
  }
  return signatures;
}

std::vector<const Signature*> Overloads(std::string_view symbol) {
  std::vector<const Signature*> overloads;
  if (const std::optional<CompareOp> op = ComparisonOf(symbol)) {
    static const auto kSignatures = [] {
      std::array<std::vector<Signature>, kComparisons.size()> all;
      std::ranges::transform(kComparisons, all.begin(), MakeComparisonSignatures);
      return all;
    }();
    for (const Signature& signature : kSignatures[static_cast<size_t>(*op)])
      overloads.push_back(&signature);
  }
  for (const ScalarFunction* function : FunctionRegistry::Get().Scalars(symbol)) {
    if (!function->internal) overloads.push_back(function);
  }
  return overloads;
}

SqlError NoOperator(const ast::QualifiedName& name, std::span<const Type> operands,
                    bool ambiguous) {
  const bool binary = operands.size() == 2;
  const std::string call = fmt::format("{}{} {}", binary ? TypeLabel(operands[0]) + ' ' : "",
                                       Dotted(name), TypeLabel(operands.back()));
  if (ambiguous) {
    return SqlError(SqlState::kAmbiguousFunction, "operator is not unique: {}", call)
        .Hint(
            "Could not choose a best candidate operator. You might need to add explicit type "
            "casts.");
  }
  SqlError error(SqlState::kUndefinedFunction, "operator does not exist: {}", call);
  const TypeId left = operands.front().id;
  // T-SQL counts days in this way.
  if ((name.name == "+" || name.name == "-") && IsInteger(operands.back().id) &&
      (left == TypeId::kTimestamp || left == TypeId::kTimestampTz)) {
    return error.Hint("For days, write n * interval '1 day', or DATEADD(day, n, value).");
  }
  return error.Hint("No operator matches the given name and argument {}.",
                    binary ? "types. You might need to add explicit type casts"
                           : "type. You might need to add an explicit type cast");
}

// Only dates and timestamps have operators across equality families; the narrower is widened.
ExprPtr Compare(CompareOp op, ExprPtr left, ExprPtr right) {
  if (!IsComparable(left->type)) {
    throw SqlError(SqlState::kUndefinedFunction,
                   "could not identify a comparison function for type {}", TypeLabel(left->type));
  }
  if (!SameEqualityFamily(left->type, right->type)) {
    if (left->type.id == TypeId::kRecord) {
      throw NotSupported("comparing records whose fields have different types");
    }
    const bool widen_left = CoercesImplicitly(left->type, right->type);
    ExprPtr& narrow = widen_left ? left : right;
    narrow =
        MakeCast(narrow, (widen_left ? right : left)->type.Unconstrained(), CastContext::kImplicit);
  }
  return MakeCompare(op, std::move(left), std::move(right));
}

// ILIKE or NOT ILIKE, by the rules of the arguments' collation.
ExprPtr LikeInLowerCase(std::string_view symbol, std::vector<ExprPtr> arguments) {
  const FunctionRegistry& registry = FunctionRegistry::Get();
  for (ExprPtr& argument : arguments) {
    argument = MakeCall(registry.Scalar("lower", {TypeId::kText}), {argument}, TypeId::kText);
  }
  symbol.remove_suffix(1);
  return MakeCall(registry.Scalar(symbol, {TypeId::kText, TypeId::kText}), std::move(arguments),
                  TypeId::kBool);
}

// In `$1 BETWEEN 1 AND 2.5`, the second comparison sees the type that the first has inferred.
Operand WithInferredType(const Binding& binding, const Operand& operand) {
  if (operand.expr->kind != ExprKind::kParameter) return operand;
  const uint32_t index = operand.expr->parameter;
  return {MakeParameter(index, binding.parameter_types[index]), operand.syntax};
}

ExprPtr CompareField(Binding& binding, const ast::QualifiedName& name, const Operand& left,
                     const Operand& right) {
  ExprPtr result = BindOperator(binding, name, left, right);
  if (result->type.id != TypeId::kBool) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "row comparison operator must yield type boolean, not type {}",
                   TypeLabel(result->type))
        .At(name.offset);
  }
  return result;
}

// The first pair of fields that is not equal decides. Halving keeps a long row's tree shallow.
ExprPtr OrderRows(std::span<const ExprPtr> fields) {
  if (fields.size() == 1) return fields[0];
  const std::span<const ExprPtr> front = fields.first(fields.size() / 2);
  std::vector<ExprPtr> tie;
  for (const ExprPtr& field : front) {
    tie.push_back(MakeCompare(CompareOp::kEqual, field->arguments[0], field->arguments[1]));
  }
  tie.push_back(OrderRows(fields.subspan(front.size())));
  return MakeOr({OrderRows(front), MakeAnd(std::move(tie))});
}

}  // namespace

ast::QualifiedName ImpliedOperator(std::string symbol, int offset) {
  return {.name = std::move(symbol), .offset = offset};
}

ResolvedOperator ResolveOperator(const Binding& binding, const ast::QualifiedName& name,
                                 std::span<const Type> operands) {
  std::vector<const Signature*> best;
  if (MayBeBuiltIn(name, binding.context.catalog)) {
    best = BestOverloads(Overloads(name.name), operands, /*is_operator=*/true);
  }
  const std::optional<CompareOp> comparison = ComparisonOf(name.name);
  if (best.size() != 1) throw NoOperator(name, operands, !best.empty()).At(name.offset);
  ResolvedOperator resolved{Instantiate(*best[0], operands), comparison};
  ApplyDatabaseCollation(binding, operands, resolved.types);
  if (!resolved.comparison) resolved.function = &FunctionRegistry::Get().ScalarById(best[0]->id);
  return resolved;
}

ExprPtr ApplyOperator(Binding& binding, const ResolvedOperator& resolved,
                      std::span<const Operand> operands) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    arguments.push_back(CoerceArgument(binding, operands[i], resolved.types.arguments[i]));
  }
  if (resolved.comparison) return Compare(*resolved.comparison, arguments[0], arguments[1]);
  const std::shared_ptr<const Collation>& collation = arguments[0]->type.collation;
  if (collation != nullptr && collation->has_own_cases() &&
      resolved.function->name.ends_with("~~*")) {
    return LikeInLowerCase(resolved.function->name, std::move(arguments));
  }
  SearchByCollation(binding, resolved.function->name, arguments);
  return MakeCall(*resolved.function, std::move(arguments), resolved.types.result);
}

ExprPtr BindOperator(Binding& binding, const ast::QualifiedName& name, const Operand& left,
                     const Operand& right) {
  const std::array operands = {WithInferredType(binding, left), WithInferredType(binding, right)};
  return ApplyOperator(binding, ResolveOperator(binding, name, TypesOf(operands)), operands);
}

void CheckRowLengths(size_t left, size_t right, int offset) {
  if (left != right) {
    throw SqlError(SqlState::kSyntaxError, "unequal number of entries in row expressions")
        .At(offset);
  }
}

ExprPtr CompareRows(Binding& binding, const ast::QualifiedName& name, std::span<const Operand> left,
                    std::span<const Operand> right) {
  CheckRowLengths(left.size(), right.size(), name.offset);
  if (left.empty()) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot compare rows of zero length")
        .At(name.offset);
  }
  std::vector<ExprPtr> fields;
  fields.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    fields.push_back(CompareField(binding, name, left[i], right[i]));
  }
  if (fields.size() == 1) return fields[0];
  const std::optional<CompareOp> op = ComparisonOf(name.name);
  if (!op) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "could not determine interpretation of row comparison operator {}", name.name)
        .At(name.offset);
  }
  if (op == CompareOp::kEqual) return MakeAnd(std::move(fields));
  if (op == CompareOp::kNotEqual) return MakeOr(std::move(fields));
  const bool less = op == CompareOp::kLess || op == CompareOp::kLessOrEqual;
  for (ExprPtr& field : std::span(fields).first(fields.size() - 1)) {
    const ExprPtr a = Once(binding, field->arguments[0]), b = Once(binding, field->arguments[1]);
    field = MakeCompare(less ? CompareOp::kLess : CompareOp::kGreater, a, b);
  }
  return OrderRows(fields);
}

}  // namespace threescore::binder
