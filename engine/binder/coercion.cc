#include "engine/binder/coercion.h"

#include <algorithm>

#include "engine/binder/collations.h"
#include "engine/binder/domains.h"
#include "engine/binder/object_names.h"
#include "engine/binder/overload.h"
#include "engine/binder/syntax.h"
#include "engine/binder/syntax_notes.h"
#include "engine/binder/written_rows.h"
#include "engine/types/collation.h"
#include "engine/types/type_definition.h"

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
  inferred = WithCollation(to.Unconstrained(), nullptr);
  return MakeParameter(index, inferred);
}

// Leaves the typmod to a cast, which knows whether to cut or refuse a long string. Only an
// interval's is needed now: it says what unit a bare number has.
ExprPtr TypeLiteral(Binding& binding, const Operand& operand, const Type& to) {
  const Value& text = operand.expr->value;
  if (text.is_null()) return MakeConstant(text, to);
  Type type = to.id == TypeId::kInterval ? to : to.WithoutDomain().Unconstrained();
  try {
    Value value = ReadLiteral(binding, type, text.string());
    return MakeConstant(std::move(value), std::move(type));
  } catch (SqlError& error) {
    error.At(operand.offset());
    throw;
  }
}

// ROW(...) has made text of its literals, which a composite type may want as something else.
ExprPtr CoerceRow(Binding& binding, const Operand& row, const Type& to, CastContext context) {
  const std::vector<ExprPtr>& given = row.expr->arguments;
  const auto mismatch = [&] {
    return SqlError(SqlState::kCannotCoerce, "cannot cast type record to {}", TypeLabel(to))
        .At(row.offset());
  };
  const FieldPlaces places = PlacesOfWrittenFields(binding, to);
  if (given.size() != places.size()) {
    throw mismatch().Detail("Input has too {} columns.",
                            given.size() < places.size() ? "few" : "many");
  }
  const auto* syntax = row.syntax != nullptr ? row.syntax->As<ast::Row>() : nullptr;
  if (ExpressionNote* note = NoteOn(binding, row.syntax); note && syntax) note->wanted = to;
  std::vector<ExprPtr> fields;
  for (const Type& type : *to.children) fields.push_back(MakeConstant(Value(), type));
  for (size_t i = 0; i < given.size(); ++i) {
    if (!places[i]) continue;
    Operand field{given[i]};
    if (syntax != nullptr && syntax->items.size() == given.size())
      field.syntax = syntax->items[i].get();
    if (field.syntax != nullptr && field.syntax->As<ast::Literal>() != nullptr &&
        field.type().id == TypeId::kText) {
      field.expr = MakeConstant(given[i]->value, TypeId::kUnknown);
    }
    const Type& type = (*to.children)[*places[i]];
    fields[*places[i]] = TryCoerce(binding, field, type, context);
    if (fields[*places[i]] != nullptr) continue;
    throw mismatch().Detail("Cannot cast type {} to {} in column {}.", TypeLabel(field.type()),
                            TypeLabel(type), i + 1);
  }
  return MakeCall(*row.expr->function, std::move(fields), to.WithoutDomain());
}

bool IsRowConstructor(const Expr& expr) {
  return expr.kind == ExprKind::kCall && expr.function->name == "row" &&
         UserTypeOf(expr.type) == nullptr;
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
    const ExprPtr typed = (is_parameter ? TypeParameter : TypeLiteral)(binding, operand, to);
    ExpressionNote* const note = NoteOn(binding, operand.syntax);
    if (note != nullptr && operand.syntax->As<ast::Literal>()) note->constants.push_back(typed);
    return CheckDomains(binding, MakeCast(typed, to, context), operand.type());
  }
  ExprPtr value = operand.expr;
  if (IsRowConstructor(*value) && to.id == TypeId::kRecord && UserTypeOf(to) != nullptr) {
    value = CoerceRow(binding, operand, to, context);
  } else if (!SameBaseType(operand.type(), to)) {
    const std::optional<CastContext> needed = CastContextOf(operand.type(), to);
    if (!needed || *needed > context) return nullptr;
  }
  return CheckDomains(binding, MakeCast(value, to, context), value->type);
}

ExprPtr CoerceImplicitly(Binding& binding, const Operand& operand, const Type& to) {
  ExprPtr coerced = TryCoerce(binding, operand, to, CastContext::kImplicit);
  CHECK(coerced != nullptr);
  if (ExpressionNote* note = NoteOn(binding, operand.syntax)) note->wanted = to;
  return coerced;
}

ExprPtr CoerceArgument(Binding& binding, const Operand& operand, const Type& to) {
  if (ExpressionNote* note = NoteOn(binding, operand.syntax)) note->wanted = to;
  const bool is_text = operand.type().id == TypeId::kVarchar && to.id == TypeId::kText;
  if (is_text || SameBaseType(operand.type(), to)) return Collated(operand.expr, to);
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
  if (!operand.is_unknown()) return operand.expr;
  return CoerceImplicitly(binding, operand, WithDatabaseCollation(binding, Type(TypeId::kText)));
}

Type CommonType(std::span<const Operand> operands, std::string_view construct) {
  const std::vector<Type> types = TypesOf(operands);
  const TypeChoice choice = ChooseCommonType(types);
  if (const std::optional<size_t> odd = choice.other_category) {
    throw SqlError(SqlState::kDatatypeMismatch, "{} types {} and {} cannot be matched", construct,
                   TypeLabel(choice.type.WithoutDomain()), TypeLabel(types[*odd].WithoutDomain()))
        .At(operands[*odd].offset());
  }
  if (const std::optional<size_t> odd = choice.unconvertible) {
    throw SqlError(SqlState::kCannotCoerce, "{} could not convert type {} to {}", construct,
                   TypeLabel(types[*odd]), TypeLabel(choice.type))
        .At(operands[*odd].offset());
  }
  return WithMergedCollation(choice.type, types);
}

std::optional<Type> FindCommonType(std::span<const Operand> operands) {
  const std::vector<Type> types = TypesOf(operands);
  const TypeChoice choice = ChooseCommonType(types);
  if (choice.other_category || choice.unconvertible) return std::nullopt;
  return WithMergedCollation(choice.type, types);
}

}  // namespace threescore::binder
