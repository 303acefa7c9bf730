// PostgreSQL's rules for choosing among the overloads of a function or operator.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/functions/function.h"

namespace threescore::binder {

// Equal but for their typmods, domains, collations and the field names of anonymous records.
bool SameBaseType(const Type& a, const Type& b);
bool CoercesImplicitly(const Type& from, const Type& to);
char CategoryOf(const Type& type);
bool IsPreferred(const Type& type);
// The type as messages name it, without its typmod.
std::string TypeLabel(const Type& type);

// Throws 42704 if there is none.
Type ArrayTypeOf(const Type& element);

// The type that values of all of `types` can be brought to, as in CASE. Text if all are unknown.
struct TypeChoice {
  Type type = TypeId::kText;
  std::optional<size_t> other_category;  // The first that is of another kind altogether.
  std::optional<size_t> unconvertible;
};
TypeChoice ChooseCommonType(std::span<const Type> types);

// The candidates that fit best: none if no overload fits, and several if the call is ambiguous.
// For a binary operator, an unknown operand first tries the type of the other.
std::vector<const Signature*> BestOverloads(std::span<const Signature* const> candidates,
                                            std::span<const Type> arguments, bool is_operator);

// A signature with real types in place of kAny and the polymorphic ones, and with the collation
// that the arguments give it.
struct CallTypes {
  std::vector<Type> arguments;
  Type result;
};

// Throws 42804 if the arguments disagree, or if only unknown ones could decide a type.
CallTypes Instantiate(const Signature& signature, std::span<const Type> arguments);

}  // namespace threescore::binder
