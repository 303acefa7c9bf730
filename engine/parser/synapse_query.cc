// Rewrites of the T-SQL that can stand in any statement: in queries, expressions and type names.
#include <algorithm>

#include "engine/base/error.h"
#include "engine/parser/synapse.h"
#include "engine/parser/token_editor.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr size_t kMaxLabelCharacters = 255;

bool IsOneOf(const Token& token, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.Is(word); });
}

bool IsSetOperator(const Token& token) { return IsOneOf(token, {"union", "intersect", "except"}); }

bool IsNumber(const Token& token) {
  return token.kind == Token::Kind::kOther && !token.text.empty() &&
         (IsDigit(token.text[0]) || token.text[0] == '$');
}

bool Touches(const Token& left, const Token& right) {
  return !left.text.empty() && !right.text.empty() && left.end() == right.offset;
}

// Bare or in brackets.
bool NamesOneOf(const Token& token, Words names) {
  return token.IsName() && token.kind != Token::Kind::kQuotedName &&
         std::ranges::count(names, token.Name()) > 0;
}

SqlError SyntaxError(const TokenEditor& tokens, size_t index) {
  SqlError error =
      index < tokens.size()
          ? SqlError(SqlState::kSyntaxError, "syntax error at or near \"{}\"", tokens[index].text)
          : SqlError(SqlState::kSyntaxError, "syntax error at end of input");
  return error.At(tokens.TypedOffset(index));
}

// Where a LIMIT would stand in the SELECT that goes on at `index`. An ORDER BY after a set
// operation belongs to that.
size_t EndOfSelect(const TokenEditor& tokens, size_t index, bool follows_set_operator) {
  for (; index < tokens.size(); index = tokens.Closing(index) + 1) {
    const Token& token = tokens[index];
    if (tokens.Sees(index - 1, '.') || tokens.Sees(index - 1, "as")) continue;
    if (token.Is(')') || IsSetOperator(token) || IsOneOf(token, {"select", "returning"}) ||
        (follows_set_operator && token.Is("order")) || tokens.Sees(index, "on", "conflict") ||
        tokens.Sees(index, "with", "data") || tokens.Sees(index, "with", "no", "data")) {
      return index;
    }
  }
  return tokens.size();
}

// The hints of OPTION that choose among plans with one result. Ours is chosen by cost.
size_t LengthOfPlanHint(const TokenEditor& tokens, size_t index) {
  const Token &first = tokens[index], &second = tokens[index + 1];
  if (first.Is("recompile")) return 1;
  const bool is_pair = (IsOneOf(first, {"hash", "loop", "merge"}) && second.Is("join")) ||
                       (first.Is("force") && second.Is("order")) ||
                       (IsOneOf(first, {"force", "disable"}) && second.Is("externalpushdown")) ||
                       (first.Is("maxdop") && IsNumber(second));
  return is_pair ? 2 : 0;
}

std::string LabelOf(const TokenEditor& tokens, size_t index) {
  const std::string_view quoted = tokens[index].text;
  if (tokens[index].kind != Token::Kind::kString || quoted[0] != '\'') {
    throw SyntaxError(tokens, index);
  }
  std::string label;
  for (size_t i = 1; i + 1 < quoted.size(); i += quoted[i] == '\'' ? 2 : 1) label += quoted[i];
  if (CountCharacters(label) <= kMaxLabelCharacters) return label;
  throw SqlError(SqlState::kStringDataRightTruncation, "a label can have at most {} characters",
                 kMaxLabelCharacters)
      .At(tokens.TypedOffset(index));
}

}  // namespace

// N'text'  =>  'text'              0x0A  =>  '\x0A'::bytea
// varchar(max)  =>  text           real(24)  =>  float(24)
// FROM t WITH (NOLOCK)  =>  FROM t, since no reader takes a lock.
void RewriteExpressions(TokenEditor& tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token &token = tokens[i], &next = tokens[i + 1];
    if (token.Is("n") && next.text.starts_with('\'') && Touches(token, next)) {
      tokens.Replace(i, i + 1, "");
    } else if (IsNumber(token) && (token.text.starts_with("0x") || token.text.starts_with("0X"))) {
      const std::string_view digits = token.text.substr(2);
      tokens.Replace(i, i + 1,
                     fmt::format(R"('\x{}{}'::bytea)", digits.size() % 2 == 1 ? "0" : "", digits));
    } else if (tokens.Sees(i + 1, '(', "max", ')') && NamesOneOf(token, {"varchar"})) {
      tokens.Replace(i, i + 4, "pg_catalog.text");
    } else if (next.Is('(') && IsNumber(tokens[i + 2]) && NamesOneOf(token, {"real"})) {
      tokens.Replace(i, i + 1, "float");
    } else if (tokens.Sees(i, "with", '(') && tokens.Sees(i + 3, ')') &&
               IsOneOf(tokens[i + 2], {"nolock", "readuncommitted", "readcommitted"})) {
      tokens.Replace(i, i + 4, "");
    }
  }
}

// #work, [#work] and tempdb..#work  =>  "#work", which is in pg_temp where a table is created.
void RewriteTemporaryNames(TokenEditor& tokens) {
  for (size_t i = 0, done = 0; i < tokens.size(); ++i) {
    const Token &last = tokens[i - 1], &token = tokens[i], &next = tokens[i + 1];
    const bool is_operator =
        Touches(last, token) && (last.IsName() || IsNumber(last) || last.Is(')') || last.Is('#'));
    const bool is_bare = token.Is('#') && Touches(token, next) && !is_operator &&
                         (next.kind == Token::Kind::kWord || (IsNumber(next) && !IsNumber(last)));
    const bool is_bracketed = token.kind == Token::Kind::kBracketedName && token.text[1] == '#';
    if (!is_bare && !is_bracketed) continue;
    const Token word{Token::Kind::kWord, tokens.TextOf(i, i + 2)};
    const size_t first =
        i >= done + 3 && tokens.Sees(i - 2, '.', '.') && NamesOneOf(tokens[i - 3], {"tempdb"})
            ? i - 3
            : i;
    done = i + (is_bare ? 2 : 1);
    const bool creates = tokens.Sees(first - 1, "into") ||
                         tokens.Sees(first - 2, "create", "table") ||
                         tokens.Sees(first - 3, "if", "not", "exists");
    tokens.Replace(first, done,
                   (creates ? "pg_temp." : "") + DoubleQuoted((is_bare ? word : token).Name()));
  }
}

// Takes out OPTION (LABEL = 'text', HASH JOIN, ...), which ends a statement, and notes the label.
void RewriteQueryOptions(TokenEditor& tokens) {
  size_t option = 0;
  while (option < tokens.size() &&
         !(tokens.Sees(option, "option", '(') && tokens.Closing(option + 1) + 1 == tokens.size())) {
    option = tokens.Closing(option) + 1;
  }
  const auto is_label = [&](size_t i) { return tokens.Sees(i, "label", '='); };
  if (option >= tokens.size()) return;
  // Otherwise it may be an alias with its columns.
  if (!is_label(option + 2) && LengthOfPlanHint(tokens, option + 2) == 0) return;
  for (size_t i = option + 1; i + 1 < tokens.size();) {
    if (i > option + 1 && !tokens.Sees(i, ',')) throw SyntaxError(tokens, i);
    if (is_label(++i)) {
      tokens.source().label = LabelOf(tokens, i + 2);
      i += 3;
    } else if (const size_t length = LengthOfPlanHint(tokens, i)) {
      i += length;
    } else {
      throw SyntaxError(tokens, i);
    }
  }
  tokens.Replace(option, tokens.size(), "");
}

// SELECT TOP 5 [WITH TIES] ...  =>  SELECT ... LIMIT 5, or FETCH FIRST (5) ROWS WITH TIES.
// An arm of a set operation goes in parentheses.
void RewriteTop(TokenEditor& tokens) {
  for (size_t select = 0; select < tokens.size(); ++select) {
    if (!tokens.Sees(select, "select")) continue;
    const size_t top = select + (IsOneOf(tokens[select + 1], {"all", "distinct"}) ? 2 : 1);
    const size_t count = top + 1;
    if (!tokens.Sees(top, "top") || !(IsNumber(tokens[count]) || tokens.Sees(count, '('))) continue;
    size_t list = tokens.Closing(count) + 1;
    // A call of a function with that name has nothing like a select list after it.
    if (list >= tokens.size() || IsOneOf(tokens[list], {"from", "as"}) || tokens.Sees(list, ',') ||
        tokens.Sees(list, ')')) {
      continue;
    }
    if (tokens.Sees(list, "percent")) {
      throw NotSupported("TOP with PERCENT")
          .Hint("Write LIMIT (SELECT ceil(count(*) * n / 100.0) FROM ...).")
          .At(tokens.TypedOffset(list));
    }
    const std::string_view rows = tokens.TextOf(count, list);
    const bool with_ties = tokens.Sees(list, "with", "ties");
    if (with_ties) list += 2;
    const bool follows =
        IsSetOperator(tokens[select - 1]) ||
        (IsOneOf(tokens[select - 1], {"all", "distinct"}) && IsSetOperator(tokens[select - 2]));
    const size_t end = EndOfSelect(tokens, list, follows);
    const bool is_arm = follows || IsSetOperator(tokens[end]);
    if (is_arm) tokens.Insert(select, "(");
    tokens.Replace(top, list, "");
    tokens.Insert(end, (with_ties ? fmt::format("FETCH FIRST ({}) ROWS WITH TIES", rows)
                                  : fmt::format("LIMIT {}", rows)) +
                           (is_arm ? ")" : ""));
    select = list - 1;
  }
}

}  // namespace threescore
