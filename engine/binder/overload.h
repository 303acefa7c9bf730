// PostgreSQL's rules for choosing among the overloads of a function or operator.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/functions/function.h"

namespace threescore::binder {

// Equal but for their typmods.
bool SameBaseType(const Type& a, const Type& b);
bool CoercesImplicitly(const Type& from, const Type& to);
char CategoryOf(const Type& type);
bool IsPreferred(const Type& type);
// The type as messages name it, without its typmod.
std::string TypeLabel(const Type& type);

// The candidates that fit best: none if no overload fits, and several if the call is ambiguous.
// For a binary operator, an unknown operand first tries the type of the other.
std::vector<const Signature*> BestOverloads(std::span<const Signature* const> candidates,
                                            std::span<const Type> arguments, bool is_operator);

// A signature with real types in place of kAny, kAnyElement and kArray.
struct CallTypes {
  std::vector<Type> arguments;
  Type result;
};

// Requires that the signature fits. Throws 42804 if only unknown arguments could decide a type.
CallTypes Instantiate(const Signature& signature, std::span<const Type> arguments);

}  // namespace threescore::binder
