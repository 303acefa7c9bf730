// Synapse's way to call a procedure, rewritten to PostgreSQL's.
//
//   EXEC sys.sp_x N'a', office, @last = 3   =>   CALL sys.sp_x('a', 'office', "last" => 3)
//
// EXECUTE is the same. As in T-SQL, an argument that is a bare or delimited word is a string.
#include "engine/parser/synapse.h"
#include "engine/parser/token_editor.h"

namespace threescore {
namespace {

// A word as a string constant. Unlike a name, it keeps its case and its length.
std::string AsString(const Token& word) {
  const bool delimited = word.kind != Token::Kind::kWord;
  std::string constant = "'";
  for (size_t i = delimited; i < word.text.size() - delimited; ++i) {
    const char c = word.text[i];
    constant.append(c == '\'' ? 2 : 1, c);
    if (delimited && c == word.text.back()) ++i;
  }
  return constant + "'";
}

void RewriteArgument(size_t first, size_t end, TokenEditor& tokens) {
  if (tokens.Sees(first, '@') && tokens[first + 1].kind == Token::Kind::kWord &&
      tokens.Sees(first + 2, '=')) {
    tokens.Replace(first, first + 3, DoubleQuoted(tokens[first + 1].Name()) + " =>");
    first += 3;
  }
  const Token& value = tokens[first];
  if (end == first + 2 && value.Is("n") && tokens[first + 1].kind == Token::Kind::kString) {
    tokens.Replace(first, first + 1, "");
  } else if (end == first + 1 && value.Is("default")) {
    tokens.Replace(first, end, "NULL");
  } else if (end == first + 1 && value.IsName() && !value.Is("null")) {
    tokens.Replace(first, end, AsString(value));
  }
}

}  // namespace

void RewriteExec(TokenEditor& tokens) {
  // With parentheses, EXECUTE is PostgreSQL's.
  const bool calls = tokens.Sees(0, "exec") || (tokens.Sees(0, "execute") && !tokens.Sees(2, '('));
  if (!calls || !tokens[1].IsName()) return;
  tokens.Replace(0, 1, "CALL");
  size_t at = 2;
  for (; tokens.Sees(at, '.'); at += 2) {
    if (tokens.Sees(at + 1, '.')) tokens.Insert(++at, "dbo");  // master..sp_x
    if (!tokens[at + 1].IsName()) return;
  }
  if (tokens.Sees(at, '(') && tokens.Closing(at) + 1 == tokens.size()) return;
  tokens.Insert(at, "(");
  while (at < tokens.size()) {
    size_t end = at;
    while (end < tokens.size() && !tokens.Sees(end, ',')) ++end;
    RewriteArgument(at, end, tokens);
    at = end + 1;
  }
  tokens.Insert(tokens.size(), ")");
}

}  // namespace threescore
