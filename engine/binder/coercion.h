// Gives expressions the types that their places need. A string literal, NULL or a parameter has the
// type kUnknown until it is first coerced.
#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// A bound expression, and the syntax that errors about it point at.
struct Operand {
  const Type& type() const { return expr->type; }
  bool is_unknown() const { return type().id == TypeId::kUnknown; }
  int offset() const;

  ExprPtr expr;
  const ast::Expr* syntax = nullptr;
};

std::vector<Type> TypesOf(std::span<const Operand> operands);

// To exactly `to`, typmod included. Null if the context allows no such cast.
ExprPtr TryCoerce(Binding& binding, const Operand& operand, const Type& to, CastContext context);

// For the argument of a function that overload resolution has chosen. Adds no cast where the values
// are held alike, so the result may keep a typmod, or be varchar for text.
ExprPtr CoerceArgument(Binding& binding, const Operand& operand, const Type& to);

// For the argument of a clause or keyword, such as WHERE. Throws 42804.
ExprPtr CoerceFor(Binding& binding, const Operand& operand, TypeId to, std::string_view construct);

// For storing in a table. Throws 42804.
ExprPtr CoerceToField(Binding& binding, const Operand& operand, const Field& field);

ExprPtr UnknownAsText(Binding& binding, const Operand& operand);

// The type that the branches of `construct` (CASE, UNION, ...) share, with their typmod if they all
// have the same. Throws 42804, or 42846 if one cannot be converted to it.
Type CommonType(std::span<const Operand> operands, std::string_view construct);
std::optional<Type> FindCommonType(std::span<const Operand> operands);

// Requires that an implicit cast exists, as it does to the common type.
ExprPtr CoerceImplicitly(Binding& binding, const Operand& operand, const Type& to);

}  // namespace threescore::binder
