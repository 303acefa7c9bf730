// What a domain adds to its base type: tests of its values, and a default.
#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// Whether the type is a domain, or has one among its elements or fields.
bool HoldsDomain(const Type& type);

// `value`, which has just been cast from the type `from`, with the tests of the domains that it has
// come under. They throw 23502 or 23514 when they run.
ExprPtr CheckDomains(Binding& binding, ExprPtr value, const Type& from);

// The result of a call of that name, with the tests of all its domains if the function reads it
// from JSON. Other functions only pass on values that have been tested.
ExprPtr CheckDomainsOfResult(Binding& binding, std::string_view function, ExprPtr result);

// What a column of this type gets if nothing is said: its domain's default, or else NULL.
ExprPtr DefaultOfType(Binding& binding, const Type& type);

// Binds a default of a domain or function, and assigns it to `type` unless that is polymorphic.
ExprPtr BindStoredDefault(Binding& binding, Oid owner, const StoredExpression& stored,
                          const Type& type);

}  // namespace threescore::binder
