// The conversions of wire_form.h for arrays and records: the items of all rows are converted
// as one vector.
#pragma once

#include "engine/types/text_form.h"
#include "engine/vector/vector.h"

namespace threescore {

// All take a vector that is neither constant nor coded, and leave its NULLs to the caller.
Vector NestedToText(const Type& type, const Vector& nested, const FormatSettings& settings);
Vector ArraysToBinary(const Type& type, const Vector& vector);
// Before it throws, `failed_row` is the row at fault.
Vector NestedFromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                      size_t& failed_row);

}  // namespace threescore
