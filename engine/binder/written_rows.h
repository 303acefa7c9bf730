// A stored text gives the fields of a ROW(...) or a literal by position, and their row type may
// have gained or lost fields since. A field that was added is NULL there, and one that was dropped
// is left out.
#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// Null if names are looked up as they are today.
const NamedObjects* FrozenNames(const Binding& binding);

bool HoldsEnum(const Type& type);

// For each field that `record` had when the text was written: its position today, unless it is
// gone.
using FieldPlaces = std::vector<std::optional<size_t>>;
FieldPlaces PlacesOfWrittenFields(Binding& binding, const Type& record);

// The type that a literal's text is read as, and the value of today's type that this gives. A field
// that holds labels is a literal of its own, and so follows their renames.
Type WrittenType(Binding& binding, const Type& type);
Value FromWritten(Binding& binding, const Type& type, const Value& written);

}  // namespace threescore::binder
