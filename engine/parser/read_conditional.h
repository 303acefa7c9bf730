// T-SQL's IF, which can span several semicolons or lack them:
//
//   IF condition body [ELSE body]        body := statement | BEGIN statement; ... END
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "engine/parser/ast.h"
#include "engine/parser/lexer.h"
#include "engine/parser/source.h"

namespace threescore {

// Gives the statements of a part of the text, in either dialect.
using PartParser = std::function<std::vector<ast::Statement>(SourceText& part)>;

// Requires that `tokens`, which are of `text`, start with IF. Removes those of the statement.
ast::Statement ReadConditional(std::string_view text, std::span<const Token>& tokens,
                               const PartParser& parse);

}  // namespace threescore
