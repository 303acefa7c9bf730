#include "engine/parser/synapse_alter.h"

#include "engine/base/error.h"
#include "engine/parser/token_editor.h"

namespace threescore {
namespace {

// Two words tell those that could also be the name of a column.
bool StartsAction(const TokenEditor& tokens, size_t first) {
  const auto sees = [&](auto... words) { return tokens.Sees(first, words...); };
  return sees("add") || sees("drop") || sees("alter") || sees("set") || sees("reset", '(') ||
         sees("owner", "to") || sees("validate", "constraint") || sees("no", "force") ||
         tokens.Sees(first + 1, "row", "level");
}

// The definition states whether the column is nullable, and it is unless it says otherwise.
void RewriteAlterColumn(TokenEditor& tokens, size_t name, size_t end) {
  if (name + 1 >= end) return;
  for (const char* word : {"type", "set", "drop", "add", "reset", "restart", "options"}) {
    if (tokens.Sees(name + 1, word)) return;
  }
  const bool not_null = tokens.Sees(end - 2, "not", "null");
  const size_t type_end = end - (not_null ? 2 : tokens.Sees(end - 1, "null") ? 1 : 0);
  if (type_end <= name + 1) return;
  tokens.Insert(name + 1, "TYPE");
  tokens.Insert(type_end, fmt::format(", ALTER {} {} NOT NULL", tokens[name].text,
                                      not_null ? "SET" : "DROP"));
  if (type_end < end) tokens.Replace(type_end, end, "");
}

// One of the things that ADD lists. Only the first has that word.
void RewriteAddition(TokenEditor& tokens, size_t first, size_t end) {
  const bool has_verb = tokens.Sees(first, "add");
  size_t word = first + (has_verb ? 1 : 0);
  if (tokens.Sees(word, "constraint")) word += 2;
  if (word + 3 < end && tokens.Sees(word, "default") && tokens.Sees(end - 2, "for")) {
    tokens.Replace(first, word + 1, fmt::format("ALTER {} SET DEFAULT", tokens[end - 1].text));
    tokens.Replace(end - 2, end, "");
  } else if (!has_verb) {
    tokens.Insert(first, "ADD");
  }
}

}  // namespace

void RewriteAlterTable(TokenEditor& tokens) {
  if (!tokens.Sees(0, "alter", "table")) return;
  size_t first = 3;
  while (tokens.Sees(first, '.')) first += 2;
  size_t verb = tokens.size();
  bool drops_columns = false;
  for (size_t end = first; first < tokens.size(); first = ++end) {
    while (end < tokens.size() && !tokens.Sees(end, ',')) end = tokens.Closing(end) + 1;
    if (end > tokens.size()) return;
    if (StartsAction(tokens, first)) verb = first;
    if (tokens.Sees(first, "alter", "column")) {
      RewriteAlterColumn(tokens, first + 2, end);
    } else if (tokens.Sees(verb, "add")) {
      RewriteAddition(tokens, first, end);
    } else if (tokens.Sees(verb, "drop")) {
      const size_t kind = first + (verb == first ? 1 : 0);
      const bool has_kind = tokens.Sees(kind, "column") || tokens.Sees(kind, "constraint");
      if (has_kind || verb == first) drops_columns = !tokens.Sees(kind, "constraint");
      if (verb != first) {
        tokens.Insert(first, has_kind || drops_columns ? "DROP" : "DROP CONSTRAINT");
      }
    }
  }
}

}  // namespace threescore
