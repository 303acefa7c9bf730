#include "tests/sql/runner/reprint.h"

#include <fmt/core.h>

namespace threescore::sql_test {
namespace {

std::string Failure(const std::string& message) {
  return fmt::format("SELECT $failure${}$failure$::integer", message);
}

std::string Print(Client& client, const std::string& sql, bool pretty) {
  const auto run = [&](const std::string& text) { return client.Execute(text, ""); };
  const std::string print = fmt::format("SELECT pg_get_viewdef('public.reprinted', {})", pretty);
  if (!run("CREATE VIEW public.reprinted AS " + sql).error_state.empty()) return sql;
  const Outcome first = run("SET LOCAL search_path = ''; " + print);
  if (first.rows.empty()) return Failure(first.error_message);
  const std::string& text = first.rows[0][0].value();
  const Outcome second = run(fmt::format(
      "DROP VIEW public.reprinted; CREATE VIEW public.reprinted AS {} {}", text, print));
  if (second.rows == first.rows) return text;
  return Failure(fmt::format("\n{}\n{}", text,
                             second.rows.empty() ? second.error_message : *second.rows[0][0]));
}

}  // namespace

std::string Reprinted(Client& client, const std::string& sql, bool pretty) {
  // Several statements, or one that reads its own text.
  for (const char* sign : {";\n", "; ", "current_query", "pg_stat_activity"}) {
    if (sql.find(sign) != std::string::npos) return sql;
  }
  const bool in_block = client.Execute("SAVEPOINT reprint", "").error_state.empty();
  if (!in_block) client.Execute("BEGIN", "");
  std::string text = Print(client, sql, pretty);
  client.Execute(in_block ? "ROLLBACK TO reprint; RELEASE reprint" : "ROLLBACK", "");
  return text;
}

}  // namespace threescore::sql_test
