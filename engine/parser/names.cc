// Names inside strings: reading them as the grammar would.
#include "engine/parser/converter.h"
#include "engine/parser/grammar.h"
#include "engine/parser/lexer.h"
#include "engine/parser/parser.h"

namespace threescore {

ast::QualifiedName ParseQualifiedName(std::string_view text) {
  const std::vector<Token> tokens = Tokenize(text);
  std::vector<std::string> parts;
  bool valid = tokens.size() % 2 == 1;
  for (size_t i = 0; valid && i < tokens.size(); ++i) {
    valid = i % 2 == 0 ? tokens[i].IsName() && !tokens[i].Name().empty() : tokens[i].Is('.');
    if (valid && i % 2 == 0) parts.push_back(tokens[i].Name());
  }
  if (!valid) throw SqlError(SqlState::kInvalidName, "invalid name syntax");
  return NameFromParts(std::move(parts), -1);
}

ast::QualifiedName NameFromParts(std::vector<std::string> parts, int offset) {
  if (parts.size() > 3) {
    std::string dotted;
    for (const std::string& part : parts) dotted += (dotted.empty() ? "" : ".") + part;
    throw SqlError(SqlState::kSyntaxError, "improper qualified name (too many dotted names): {}",
                   dotted)
        .At(offset);
  }
  parts.insert(parts.begin(), 3 - parts.size(), "");
  return {std::move(parts[0]), std::move(parts[1]), std::move(parts[2]), offset};
}

}  // namespace threescore
