#include "engine/binder/coercion.h"

#include <algorithm>

#include "engine/binder/overload.h"
#include "engine/binder/syntax.h"

namespace threescore::binder {
namespace {

ExprPtr TypeParameter(Binding& binding, const Operand& operand, const Type& to) {
  const uint32_t index = operand.expr->parameter;
  Type& inferred = binding.parameter_types[index];
  if (inferred.id != TypeId::kUnknown && !SameBaseType(inferred, to)) {
    throw SqlError(SqlState::kAmbiguousParameter, "inconsistent types deduced for parameter ${}",
                   index + 1)
        .Detail("{} versus {}", TypeLabel(inferred), TypeLabel(to))
        .At(operand.offset());
  }
  inferred = to.Unconstrained();
  return MakeParameter(index, inferred);
}

// Leaves the typmod to a cast, which knows whether to cut or refuse a long string. Only an
// interval's is needed now: it says what unit a bare number has.
ExprPtr TypeLiteral(Binding& binding, const Operand& operand, const Type& to) {
  const Value& text = operand.expr->value;
  if (text.is_null()) return MakeConstant(text, to);
  Type type = to.id == TypeId::kInterval ? to : to.Unconstrained();
  try {
    Value value = ParseText(type, text.string(), *binding.literal_format);
    return MakeConstant(std::move(value), std::move(type));
  } catch (SqlError& error) {
    error.At(operand.offset());
    throw;
  }
}

struct Choice {
  Type type = TypeId::kText;
  const Operand* other_category = nullptr;  // The first that is of another kind altogether.
  const Operand* unconvertible = nullptr;
};

Choice ChooseCommonType(std::span<const Operand> operands) {
  const Type* best = nullptr;
  for (const Operand& operand : operands) {
    const Type& type = operand.type();
    if (operand.is_unknown() || (best != nullptr && SameBaseType(*best, type))) continue;
    if (best != nullptr && CategoryOf(*best) != CategoryOf(type)) return {*best, &operand};
    if (best == nullptr || (!IsPreferred(*best) && CoercesImplicitly(*best, type) &&
                            !CoercesImplicitly(type, *best))) {
      best = &type;
    }
  }
  if (best == nullptr) return {};
  if (std::ranges::all_of(operands, [&](const Operand& each) { return each.type() == *best; })) {
    return {*best};
  }
  const auto unconvertible = std::ranges::find_if_not(
      operands, [&](const Operand& each) { return CoercesImplicitly(each.type(), *best); });
  return {best->Unconstrained(), nullptr,
          unconvertible != operands.end() ? &*unconvertible : nullptr};
}

}  // namespace

int Operand::offset() const { return syntax != nullptr ? StartOffset(*syntax) : -1; }

std::vector<Type> TypesOf(std::span<const Operand> operands) {
  std::vector<Type> types;
  types.reserve(operands.size());
  for (const Operand& operand : operands) types.push_back(operand.type());
  return types;
}

ExprPtr TryCoerce(Binding& binding, const Operand& operand, const Type& to, CastContext context) {
  if (operand.type() == to) return operand.expr;
  if (operand.is_unknown()) {
    const bool is_parameter = operand.expr->kind == ExprKind::kParameter;
    return MakeCast((is_parameter ? TypeParameter : TypeLiteral)(binding, operand, to), to,
                    context);
  }
  if (!SameBaseType(operand.type(), to)) {
    const std::optional<CastContext> needed = CastContextOf(operand.type(), to);
    if (!needed || *needed > context) return nullptr;
  }
  return MakeCast(operand.expr, to, context);
}

ExprPtr CoerceImplicitly(Binding& binding, const Operand& operand, const Type& to) {
  ExprPtr coerced = TryCoerce(binding, operand, to, CastContext::kImplicit);
  CHECK(coerced != nullptr);
  return coerced;
}

ExprPtr CoerceArgument(Binding& binding, const Operand& operand, const Type& to) {
  const bool is_text = operand.type().id == TypeId::kVarchar && to.id == TypeId::kText;
  if (is_text || SameBaseType(operand.type(), to)) return operand.expr;
  return CoerceImplicitly(binding, operand, to.Unconstrained());
}

ExprPtr CoerceFor(Binding& binding, const Operand& operand, TypeId to, std::string_view construct) {
  if (ExprPtr coerced = TryCoerce(binding, operand, to, CastContext::kAssignment)) return coerced;
  throw SqlError(SqlState::kDatatypeMismatch, "argument of {} must be type {}, not type {}",
                 construct, TypeLabel(to), TypeLabel(operand.type()))
      .At(operand.offset());
}

ExprPtr CoerceToField(Binding& binding, const Operand& operand, const Field& field) {
  if (ExprPtr coerced = TryCoerce(binding, operand, field.type, CastContext::kAssignment)) {
    return coerced;
  }
  throw SqlError(SqlState::kDatatypeMismatch,
                 "column \"{}\" is of type {} but expression is of type {}", field.name,
                 TypeLabel(field.type), TypeLabel(operand.type()))
      .Hint("You will need to rewrite or cast the expression.")
      .At(operand.offset());
}

ExprPtr UnknownAsText(Binding& binding, const Operand& operand) {
  return operand.is_unknown() ? CoerceImplicitly(binding, operand, TypeId::kText) : operand.expr;
}

Type CommonType(std::span<const Operand> operands, std::string_view construct) {
  const Choice choice = ChooseCommonType(operands);
  if (const Operand* odd = choice.other_category) {
    throw SqlError(SqlState::kDatatypeMismatch, "{} types {} and {} cannot be matched", construct,
                   TypeLabel(choice.type), TypeLabel(odd->type()))
        .At(odd->offset());
  }
  if (const Operand* odd = choice.unconvertible) {
    throw SqlError(SqlState::kCannotCoerce, "{} could not convert type {} to {}", construct,
                   TypeLabel(odd->type()), TypeLabel(choice.type))
        .At(odd->offset());
  }
  return choice.type;
}

std::optional<Type> FindCommonType(std::span<const Operand> operands) {
  const Choice choice = ChooseCommonType(operands);
  if (choice.other_category != nullptr || choice.unconvertible != nullptr) return std::nullopt;
  return choice.type;
}

}  // namespace threescore::binder
