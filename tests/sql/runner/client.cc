#include "tests/sql/runner/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace threescore::sql_test {
namespace {

using Lines = std::vector<std::string>;

// In quotes if it could be mistaken for something else, or trimmed by an editor.
std::string ShowValue(const std::optional<std::string>& value) {
  if (!value) return "NULL";
  if (!value->empty() && *value != "NULL" && value->front() != ' ' && value->front() != '"' &&
      value->back() != ' ' && value->find_first_of("|\n\r\t") == std::string::npos) {
    return *value;
  }
  constexpr std::string_view kEscaped = "\n\r\t\"\\", kLetters = "nrt\"\\";
  std::string shown = "\"";
  for (const char c : *value) {
    const size_t escape = kEscaped.find(c);
    if (escape != std::string_view::npos) shown += '\\';
    shown += escape == std::string_view::npos ? c : kLetters[escape];
  }
  return shown + '"';
}

std::string Join(const Lines& parts, std::string_view separator, std::string_view if_none) {
  std::string joined(parts.empty() ? if_none : parts.front());
  for (size_t i = 1; i < parts.size(); ++i) joined.append(separator).append(parts[i]);
  return joined;
}

// A heading, then the rows.
Lines ShowResult(const Outcome& outcome, bool sorted) {
  Lines lines;
  if (outcome.copied) {
    lines.push_back(outcome.tag);
    std::istringstream copied(*outcome.copied);
    for (std::string line; std::getline(copied, line);) {
      lines.push_back(line.empty() ? "(empty line)" : line);
    }
  } else {
    Lines heading;
    for (const auto& [name, type] : *outcome.columns)
      heading.push_back(fmt::format("{}: {}", name, type));
    lines.push_back(Join(heading, " | ", "(no columns)"));
    for (const Outcome::Row& row : outcome.rows) {
      Lines values;
      for (const auto& value : row) values.push_back(ShowValue(value));
      lines.push_back(Join(values, " | ", "()"));
    }
  }
  if (sorted) std::sort(lines.begin() + 1, lines.end());
  return lines;
}

Lines ShowPlan(const Outcome& outcome, bool only_moves) {
  Lines lines, moves;
  for (const Outcome::Row& row : outcome.rows) {
    lines.push_back(row.at(0).value());
    std::istringstream words(lines.back());
    for (std::string word; words >> word;) {
      if (word.ends_with("Move")) moves.push_back(word);
    }
  }
  return only_moves ? Lines{Join(moves, " ", "none")} : lines;
}

}  // namespace

Observation Observe(Client& client, const Record& record, const std::string& sql) {
  const bool is_statement = record.directive.starts_with("statement");
  const bool is_plan = record.directive == "plan" || record.directive == "moves";
  const bool has_input = is_statement && record.block;
  const Outcome outcome =
      client.Execute(is_plan ? "EXPLAIN (FORMAT COMPACT, COSTS OFF) " + sql : sql,
                     has_input ? Join(*record.block, "\n", "") + '\n' : "");
  Record actual = record;
  if (!has_input) actual.block.reset();
  if (!outcome.error_state.empty()) {
    actual.directive = "statement error " + outcome.error_state;
  } else if (is_plan) {
    actual.block = ShowPlan(outcome, record.directive == "moves");
  } else if (!is_statement && (outcome.columns || outcome.copied)) {
    actual.directive = record.directive == "query" ? "query" : "query rowsort";
    actual.block = ShowResult(outcome, actual.directive != "query");
  } else {
    const bool checks_tag = record.directive != "statement ok" && !outcome.tag.empty();
    actual.directive = checks_tag ? "statement ok " + outcome.tag : "statement ok";
  }
  return {actual, outcome.error_message};
}

}  // namespace threescore::sql_test
