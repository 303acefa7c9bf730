#include "engine/parser/read_conditional.h"

#include <algorithm>

namespace threescore {
namespace {

constexpr int kMaxNesting = 100;
constexpr std::string_view kStatementStarts[] = {
    "alter",  "begin",   "create",   "dbcc",   "declare",   "delete", "drop",
    "exec",   "execute", "go",       "grant",  "insert",    "merge",  "print",
    "rename", "revoke",  "select",   "set",    "truncate",  "update", "with",
    "if",     "commit",  "rollback", "return", "raiserror", "throw",  "copy"};

class ConditionalReader {
 public:
  ConditionalReader(std::string_view text, std::span<const Token>& tokens, const PartParser& parse)
      : text_(text), tokens_(tokens), parse_(parse) {}

  ast::Statement ReadIf(int nesting) {
    const int offset = tokens_.front().offset;
    if (nesting > kMaxNesting) {
      throw SqlError(SqlState::kStatementTooComplex, "IF is nested too deeply").At(offset);
    }
    SourceText condition = Take(Length(/*to_next_statement=*/true));
    condition.Rewrite({{0, 2, "SELECT WHERE "}});
    const ast::Statement test = std::move(parse_(condition).front());
    ast::Conditional conditional{.then = ReadBody(nesting)};
    if (Accept("else")) conditional.otherwise = ReadBody(nesting);
    if (test.As<ast::Query>() == nullptr) return {test.node, offset, end_ - offset};
    conditional.test = std::make_shared<ast::Query>(*test.As<ast::Query>());
    return {std::move(conditional), offset, end_ - offset};
  }

 private:
  using Statements = std::vector<std::shared_ptr<const ast::Statement>>;

  bool Sees(auto word_or_symbol) const {
    return !tokens_.empty() && tokens_.front().Is(word_or_symbol);
  }
  bool Accept(auto word_or_symbol) {
    if (!Sees(word_or_symbol)) return false;
    Take(1);
    return true;
  }

  SourceText Take(size_t count) {
    if (tokens_.empty()) {
      throw SqlError(SqlState::kSyntaxError, "syntax error at end of input").At(end_);
    }
    const int begin = tokens_.front().offset;
    end_ = tokens_[count - 1].end();
    tokens_ = tokens_.subspan(count);
    return {text_, begin, end_};
  }

  bool StartsStatement(size_t index) const {
    const Token &last = tokens_[index - 1], &token = tokens_[index];
    const bool names_object = last.Is('.') || last.Is('#') || last.Is(',') || last.Is("table") ||
                              last.Is("view") || last.Is("exists") || last.Is("schema");
    const bool is_clause =
        token.Is("if") && index + 1 < tokens_.size() && tokens_[index + 1].Is("exists");
    return !names_object && !(is_clause && index < 4) &&
           std::ranges::any_of(kStatementStarts, [&](auto word) { return token.Is(word); });
  }

  // Of the condition or statement that comes next; at least 1.
  size_t Length(bool to_next_statement) const {
    size_t count = 1;
    for (int depth = Sees('(') ? 1 : 0; count < tokens_.size(); ++count) {
      const Token& token = tokens_[count];
      if (depth <= 0 && (token.Is(';') || token.Is("else") || token.Is("end") ||
                         (to_next_statement && StartsStatement(count)))) {
        break;
      }
      depth += (token.Is('(') || token.Is("case")) - (token.Is(')') || token.Is("end"));
    }
    return count;
  }

  void ReadStatement(int nesting, Statements& statements) {
    if (Sees("if")) {
      statements.push_back(std::make_shared<ast::Statement>(ReadIf(nesting + 1)));
      return;
    }
    // Scripts seldom put a semicolon after these, and it is plain where they end.
    const bool ends_plainly = Sees("drop") || Sees("truncate");
    // A view or function keeps its own text, which must mean the same without the IF.
    const bool stands_alone = Sees("create") && !(tokens_.size() > 1 && tokens_[1].Is("table"));
    SourceText source = Take(Length(ends_plainly));
    if (!stands_alone) source.Rewrite({});
    for (ast::Statement& statement : parse_(source)) {
      statements.push_back(std::make_shared<ast::Statement>(std::move(statement)));
    }
    Accept(';');
  }

  Statements ReadBody(int nesting) {
    Statements statements;
    if (!Accept("begin")) {
      ReadStatement(nesting, statements);
      return statements;
    }
    while (!Accept("end")) ReadStatement(nesting, statements);
    Accept(';');
    return statements;
  }

  std::string_view text_;
  std::span<const Token>& tokens_;
  const PartParser& parse_;
  int end_ = 0;  // Of the last token that was taken.
};

}  // namespace

ast::Statement ReadConditional(std::string_view text, std::span<const Token>& tokens,
                               const PartParser& parse) {
  return ConditionalReader(text, tokens, parse).ReadIf(0);
}

}  // namespace threescore
