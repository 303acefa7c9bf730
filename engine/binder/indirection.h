// Parts of arrays, records and jsonb: reading them and assigning to them.
#pragma once

#include <span>

#include "engine/binder/coercion.h"
#include "engine/binder/scope.h"

namespace threescore::binder {

ExprPtr BindNode(Scope& scope, const ast::Indirection& node, const ast::Expr& syntax);

// The fields of `(record).*`; nullopt for other syntax.
std::optional<std::vector<ScopeColumn>> ExpandFields(Scope& scope, const ast::Expr& syntax);

// Requires a record with that many fields.
ExprPtr SelectField(const ExprPtr& record, size_t field);

// What is assigned to: the field, with the type of the part that `target` names.
Field TargetPart(const Field& field, const ast::TargetColumn& target);

// `whole` with that part replaced by `value`. Throws 42804.
ExprPtr AssignPart(Scope& scope, const ExprPtr& whole, const ast::TargetColumn& target,
                   const Operand& value);

}  // namespace threescore::binder
