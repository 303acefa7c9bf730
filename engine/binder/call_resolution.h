// Chooses the function that a call means, among the built-in ones and users', with named, default
// and variadic arguments.
#pragma once

#include "engine/binder/coercion.h"
#include "engine/binder/overload.h"
#include "engine/catalog/user_object.h"

namespace threescore::binder {

// One of the two pointers is set.
struct ChosenFunction {
  const Signature* built_in = nullptr;
  const UserObject* user = nullptr;
  bool spreads = false;  // The operands from the last argument on are the items of a variadic one.
};

// Puts `operands` in the order of the function's arguments, and adds the defaults. Those that a
// variadic argument collects stay apart. Nullopt if no function fits; throws 42725 if several do.
std::optional<ChosenFunction> ChooseFunction(Binding& binding, const ast::FunctionCall& call,
                                             std::vector<Operand>& operands, int offset);

// 42883 with a hint, or 0A000 for one of PostgreSQL's that we lack.
SqlError NoFunction(const Binding& binding, const ast::FunctionCall& call,
                    std::span<const Type> arguments);

// With `spread`, a variadic argument is declared as the type of its elements.
Signature SignatureOf(const UserObject& function, const Database& database, bool spread);

}  // namespace threescore::binder
