#include "server/admin.h"

#include <libpq-fe.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "engine/base/error.h"
#include "engine/execution/pool_control.h"
#include "server/password.h"
#include "server/serve.h"

namespace threescore::server {
namespace {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using Rows = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr char kPoolQuery[] =
    "SELECT lower(state), service_objective, nodes FROM sys.database_service_objectives LIMIT 1";
constexpr char kNodesQuery[] = R"(
  SELECT pdw_node_id AS node, lower(type) AS type, n.name, address, pid,
         min(distribution_id) || '-' || max(distribution_id) AS distributions
  FROM sys.dm_pdw_nodes n LEFT JOIN sys.pdw_distributions USING (pdw_node_id)
  GROUP BY pdw_node_id, type, n.name, address, pid
  ORDER BY type <> 'CONTROL', min(distribution_id), pdw_node_id)";

SqlError FailureOf(const PGconn* connection) {
  const std::string_view message = PQerrorMessage(connection);
  return {SqlState::kConnectionFailure, "{}",
          message.substr(0, message.find_last_not_of('\n') + 1)};
}

Connection TryToConnect(const AdminOptions& options, const char* password) {
  const std::array<const char*, 7> keys = {
      "host", "port", "user", "password", "dbname", "fallback_application_name", nullptr};
  const std::array values = {options.host.c_str(),     options.port.c_str(),
                             options.user.c_str(),     password,
                             options.database.c_str(), "threescore"};
  return {PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1), PQfinish};
}

Connection Connect(const AdminOptions& options) {
  // The variables have the last word with libpq, so they are where our defaults go.
  const ServeOptions defaults;
  setenv("PGHOST", defaults.listen.c_str(), /*replace=*/0);
  setenv("PGPORT", std::to_string(defaults.port).c_str(), /*replace=*/0);
  setenv("PGUSER", std::string(kSuperuser).c_str(), /*replace=*/0);
  setenv("PGDATABASE", "postgres", /*replace=*/0);

  constexpr char kPrompt[] = "Password: ";
  Connection connection = TryToConnect(options, options.ask_password ? getpass(kPrompt) : nullptr);
  if (PQconnectionNeedsPassword(connection.get()) != 0 && !options.never_ask_password &&
      isatty(STDIN_FILENO) != 0) {
    connection = TryToConnect(options, getpass(kPrompt));
  }
  if (PQstatus(connection.get()) != CONNECTION_OK) throw FailureOf(connection.get());
  return connection;
}

Rows Run(const Connection& connection, const std::string& sql) {
  Rows rows(PQexec(connection.get(), sql.c_str()), PQclear);
  const ExecStatusType status = PQresultStatus(rows.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) throw FailureOf(connection.get());
  return rows;
}

std::string Alteration(const AdminOptions& options) {
  if (options.action == AdminOptions::Action::kPause) return "PAUSE";
  if (options.action == AdminOptions::Action::kResume) return "RESUME";
  if (options.level.empty()) return fmt::format("MODIFY (NODES = {})", options.nodes);
  return fmt::format("MODIFY (SERVICE_OBJECTIVE = '{}')", *ServiceLevel::Named(options.level).name);
}

void PrintTable(const PGresult* rows) {
  std::vector<std::string> lines(PQntuples(rows) + 1);
  for (int column = 0; column < PQnfields(rows); ++column) {
    const size_t start =
        column == 0 ? 0 : std::ranges::max(lines, {}, &std::string::size).size() + 2;
    for (int line = 0; line < std::ssize(lines); ++line) {
      const char* text = line == 0 ? PQfname(rows, column) : PQgetvalue(rows, line - 1, column);
      if (*text != '\0') lines[line] = fmt::format("{:{}}{}", lines[line], start, text);
    }
  }
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

}  // namespace

void Administer(const AdminOptions& options) {
  const bool alters = options.action != AdminOptions::Action::kStatus;
  const std::string alteration = alters ? Alteration(options) : "";
  const Connection connection = Connect(options);
  PQsetNoticeProcessor(connection.get(), [](void*, const char*) {}, nullptr);
  if (alters) Run(connection, "ALTER DATABASE CURRENT " + alteration);

  const Rows pool = Run(connection, kPoolQuery);
  const std::string_view level = PQgetvalue(pool.get(), 0, 1), nodes = PQgetvalue(pool.get(), 0, 2);
  fmt::print("{}: {}{}{} node{}\n\n", PQgetvalue(pool.get(), 0, 0), level,
             level.empty() ? "" : ", ", nodes, nodes == "1" ? "" : "s");
  PrintTable(Run(connection, kNodesQuery).get());
}

}  // namespace threescore::server
