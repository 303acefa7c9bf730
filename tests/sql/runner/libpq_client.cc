#include "tests/sql/runner/libpq_client.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <stdexcept>

namespace threescore::sql_test {
namespace {

using ResultPtr = std::unique_ptr<PGresult, decltype(&PQclear)>;

class Connection {
 public:
  Connection(const std::string& server, const std::string& database)
      : connection_(PQconnectdb((server + " options='-c TimeZone=UTC' dbname=" + database).c_str()),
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

class LibpqClient : public Client {
 public:
  explicit LibpqClient(const std::string& server) : admin_(server, "postgres") {
    admin_.Require("CREATE DATABASE test TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'");
    session_.emplace(server, "test");
  }
  ~LibpqClient() override {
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
      // A user's type is known only in the session's database.
      constexpr Oid kFirstUserOid = 16384;
      const auto& asked = PQftype(result, column) < kFirstUserOid ? admin_ : *session_;
      const ResultPtr type =
          asked.Require(fmt::format("SELECT format_type({}, nullif({}, -1))",
                                    PQftype(result, column), PQfmod(result, column)));
      outcome.columns->push_back({PQfname(result, column), PQgetvalue(type.get(), 0, 0)});
      for (int row = 0; row < PQntuples(result); ++row) {
        auto& value = outcome.rows[row].emplace_back();
        if (PQgetisnull(result, row, column) == 0) value = PQgetvalue(result, row, column);
      }
    }
    return outcome;
  }

  Connection admin_;
  std::optional<Connection> session_;
};

}  // namespace

std::unique_ptr<Client> ConnectWithLibpq(const std::string& server) {
  return std::make_unique<LibpqClient>(server);
}

}  // namespace threescore::sql_test
