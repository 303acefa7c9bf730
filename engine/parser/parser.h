// SQL text to our syntax tree: PostgreSQL 15's grammar, and Synapse's syntax on top of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/parser/ast.h"
#include "engine/types/identifier.h"

namespace threescore {

// How deep expressions, subqueries and joins may nest, so that later stages can recurse.
inline constexpr int kMaxSyntaxDepth = 1000;

// The statements of `text`, which must be valid UTF-8; none if it is empty. A syntax error anywhere
// is thrown; a statement that merely cannot run comes back as ast::Rejected. Thread-safe.
std::vector<ast::Statement> Parse(std::string_view text);

// The table named by a string such as `sales."Order"` or `[dbo].[Sale]`. Throws 42602.
ast::QualifiedName ParseQualifiedName(std::string_view text);

// The type named by a string such as `double precision[]`. Throws 42601.
ast::TypeName ParseTypeName(std::string_view text);

}  // namespace threescore
