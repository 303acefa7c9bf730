// Checks the answers in test files against PostgreSQL 15, or with --rewrite takes them from it.
// The PG* variables name the server. Its database `test` is created anew for each file.
#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <fmt/core.h>
#include <libpq-fe.h>

#include <memory>
#include <stdexcept>

#include "tests/sql/runner/client.h"

ABSL_FLAG(bool, rewrite, false, "Write PostgreSQL's answers into the files");

namespace threescore::sql_test {
namespace {

using ResultPtr = std::unique_ptr<PGresult, decltype(&PQclear)>;

class Connection {
 public:
  explicit Connection(const std::string& database)
      : connection_(PQconnectdb(("options='-c TimeZone=UTC' dbname=" + database).c_str()),
                    PQfinish) {
    if (PQstatus(get()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(get()));
    if (PQserverVersion(get()) / 10000 != 15) throw std::runtime_error("PostgreSQL 15 is needed");
    PQsetNoticeProcessor(get(), [](void*, const char*) {}, nullptr);
  }

  PGconn* get() const { return connection_.get(); }

  ResultPtr Require(const std::string& sql) const {
    ResultPtr result(PQexec(get(), sql.c_str()), PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
      throw std::runtime_error(PQerrorMessage(get()));
    }
    return result;
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

class PostgresClient : public Client {
 public:
  PostgresClient() {
    admin_.Require("CREATE DATABASE test TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'");
    session_.emplace("test");
  }
  ~PostgresClient() override {
    session_.reset();
    PQclear(PQexec(admin_.get(), "DROP DATABASE test"));
  }

  Outcome Execute(const std::string& sql, const std::string& copy_input) override {
    PGconn* connection = session_->get();
    if (PQsendQuery(connection, sql.c_str()) == 0) {
      throw std::runtime_error(PQerrorMessage(connection));
    }
    Outcome outcome;
    std::optional<std::string> copied;
    while (const ResultPtr result{PQgetResult(connection), PQclear}) {
      if (PQresultStatus(result.get()) == PGRES_COPY_IN) {
        PQputCopyData(connection, copy_input.data(), copy_input.size());
        PQputCopyEnd(connection, nullptr);
      } else if (PQresultStatus(result.get()) == PGRES_COPY_OUT) {
        copied = ReadCopy();
      } else {
        outcome = Describe(result.get());
        outcome.copied.swap(copied);
      }
    }
    return outcome;
  }

 private:
  std::string ReadCopy() {
    std::string copied;
    char* line = nullptr;
    for (int size = 0; (size = PQgetCopyData(session_->get(), &line, 0)) > 0; PQfreemem(line)) {
      copied.append(line, size);
    }
    return copied;
  }

  Outcome Describe(PGresult* result) {
    if (const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE)) {
      return {state, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY)};
    }
    Outcome outcome{.tag = PQcmdStatus(result)};
    if (PQresultStatus(result) != PGRES_TUPLES_OK) return outcome;
    outcome.columns.emplace();
    outcome.rows.resize(PQntuples(result));
    for (int column = 0; column < PQnfields(result); ++column) {
      const ResultPtr type =
          admin_.Require(fmt::format("SELECT format_type({}, nullif({}, -1))",
                                     PQftype(result, column), PQfmod(result, column)));
      outcome.columns->push_back({PQfname(result, column), PQgetvalue(type.get(), 0, 0)});
      for (int row = 0; row < PQntuples(result); ++row) {
        auto& value = outcome.rows[row].emplace_back();
        if (PQgetisnull(result, row, column) == 0) value = PQgetvalue(result, row, column);
      }
    }
    return outcome;
  }

  Connection admin_{"postgres"};
  std::optional<Connection> session_;
};

int Run(std::span<char* const> paths) {
  int records = 0, failures = 0;
  for (Script& script : ReadScripts(paths)) {
    PostgresClient client;
    for (Record& record : script.records) {
      const Observation seen = Observe(client, record, record.sql);
      ++records;
      if (absl::GetFlag(FLAGS_rewrite)) {
        record = seen.record;
      } else if (!Compare(script, record, seen.record, "PostgreSQL")) {
        fmt::print("  {}\n", seen.error_message);
        ++failures;
      }
    }
    if (absl::GetFlag(FLAGS_rewrite)) WriteScript(script);
  }
  fmt::print("{} records, {} failed\n", records, failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace threescore::sql_test

int main(int argc, char** argv) try {
  const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
  return threescore::sql_test::Run(std::span(arguments).subspan(1));
} catch (const std::exception& error) {
  std::fprintf(stderr, "sql_oracle: %s\n", error.what());
  return 2;
}
