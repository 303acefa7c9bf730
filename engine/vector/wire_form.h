// Whole vectors to and from PostgreSQL's text and binary forms: for results, COPY and casts.
#pragma once

#include "engine/types/text_form.h"
#include "engine/vector/vector.h"

namespace threescore {

// Each gives a plain kString vector with the input's NULLs.
Vector ToText(const Type& type, const Vector& vector, const FormatSettings& settings);
Vector ToBinary(const Type& type, const Vector& vector);

// Reads a plain kString vector of valid UTF-8, applying the typmod as an assignment does. Before it
// throws, it stores the row at fault in `*failed_row`, if given.
Vector FromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                size_t* failed_row = nullptr);
// The same for binary forms. The result may point into them.
Vector FromBinary(const Type& type, const Vector& forms, size_t* failed_row);

}  // namespace threescore
