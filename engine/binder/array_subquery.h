#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// For ARRAY (subquery): adds the steps that turn the rows of `plan` into one, with an array of
// their `value`s in the order of the subquery's ORDER BY. Returns that column.
Column CollectIntoArray(Binding& binding, PlanPtr& plan, const Expr& value);

}  // namespace threescore::binder
