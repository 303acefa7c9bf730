// What to write in place of the T-SQL that we do not read.
#pragma once

#include <string_view>

namespace threescore {

// For a syntax error at `offset` in the text of one statement. Empty if it is not one of T-SQL.
std::string_view HintForTsqlSyntax(std::string_view statement, int offset);
// By the name in lower case. Empty if T-SQL has none such, or we have no advice.
std::string_view HintForTsqlFunction(std::string_view name);
std::string_view HintForTsqlType(std::string_view name);

}  // namespace threescore
