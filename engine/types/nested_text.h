// The text forms of arrays, which have one dimension and start at 1, and of records.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/text_form.h"

namespace threescore {

Value ParseArray(const Type& type, std::string_view text, const FormatSettings& settings);
void AppendArray(const Type& type, const Value& array, const FormatSettings& settings,
                 std::string& out);
void AppendRecord(const Type& type, const Value& record, const FormatSettings& settings,
                  std::string& out);

}  // namespace threescore
