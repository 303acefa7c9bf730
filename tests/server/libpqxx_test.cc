// Logging in and querying through a real driver.
#include <gmock/gmock.h>

#include <pqxx/pqxx>
#include <thread>

#include "tests/server/program.h"

namespace threescore {
namespace {

using testing::HasSubstr;

// "ok", or the driver's complaint.
std::string TryLogin(const std::string& address) {
  try {
    const pqxx::connection connection(address);
    return "ok";
  } catch (const pqxx::broken_connection& error) {
    return error.what();
  }
}

TEST(Login, NeedsTheRightPasswordAndHidesWhoExists) {
  const TemporaryDirectory directory;
  const Server server(DataFlag(directory));
  EXPECT_THAT(TryLogin(server.Address() + "password=wrong"),
              HasSubstr("FATAL:  password authentication failed for user \"postgres\""));
  EXPECT_THAT(TryLogin(server.Address() + "user=nobody"),
              HasSubstr("FATAL:  password authentication failed for user \"nobody\""));
  EXPECT_THAT(TryLogin(server.Address() + "dbname=missing"),
              HasSubstr("FATAL:  database \"missing\" does not exist"));
  EXPECT_EQ(TryLogin(server.Address()), "ok");
  EXPECT_FALSE(std::filesystem::exists(directory.path() / "data/password"));
  EXPECT_THAT(server.Log(), testing::Not(HasSubstr(kPassword)));
}

TEST(Login, KeepsTheFirstPasswordAndNormalisesItAsLibpqDoes) {
  const TemporaryDirectory directory;
  {
    const Server first(DataFlag(directory), "cafe\u0301-\u2168");
  }
  const Server server(DataFlag(directory), "second");
  EXPECT_EQ(TryLogin(server.Address() + "password=caf\u00e9-IX"), "ok");
  EXPECT_EQ(TryLogin(server.Address() + "password=cafe\u0301-\u2168"), "ok");
  EXPECT_NE(TryLogin(server.Address() + "password=second"), "ok");
}

TEST(Login, GeneratesAPrivatePasswordAndPrintsACommandThatUsesIt) {
  namespace fs = std::filesystem;
  const TemporaryDirectory directory;
  const fs::path data = directory.path() / "it's here";
  const Server server("--data \"" + data.string() + "\"", /*password=*/"");
  EXPECT_EQ(fs::status(data / "password").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  std::string command = server.Log().substr(server.Log().find("PGPASSWORD="));
  command.resize(command.find('\n'));
  EXPECT_EQ(RunShell(command + " -XAtw -c 'SELECT current_user'").output, "postgres\n");
}

TEST(Libpqxx, RunsParametersAndPreparedStatements) {
  pqxx::connection connection(SharedServer().Address());
  connection.prepare("add", "INSERT INTO rides VALUES ($1, $2, $3)");
  pqxx::nontransaction work(connection);
  work.exec("CREATE TABLE rides (id int, dock text, fare numeric(7,2))");
  EXPECT_EQ(work.exec_prepared("add", 1, "Gda\u0144sk", "2.5").affected_rows(), 1);
  work.exec_prepared("add", 2, nullptr, 3);
  const pqxx::result rows =
      work.exec_params("SELECT dock, fare FROM rides WHERE id <= $1 ORDER BY id LIMIT $2", 2, 10);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_STREQ(rows[0]["dock"].c_str(), "Gda\u0144sk");
  EXPECT_STREQ(rows[0]["fare"].c_str(), "2.50");
  EXPECT_TRUE(rows[1]["dock"].is_null());
  EXPECT_EQ(rows.column_type(1), 1700);
  EXPECT_EQ(rows.table_column(1), 2);
}

TEST(Libpqxx, PassesParametersToAProcedure) {
  pqxx::connection connection(SharedServer().Address());
  pqxx::work work(connection);
  work.exec_params("CALL sp_set_firewall_rule($1, $2, $2)", "it's", "192.0.2.1");
  work.exec_params("EXEC sp_set_firewall_rule $1, '192.0.2.1', @end_ip_address = $2", "it's",
                   "192.0.2.9");
  EXPECT_STREQ(work.exec1("SELECT name || end_ip_address FROM sys.firewall_rules")[0].c_str(),
               "it's192.0.2.9");
}

TEST(Libpqxx, StreamsRowsInAndOutWithinATransaction) {
  using Row = std::tuple<int, std::string>;
  pqxx::connection connection(SharedServer().Address());
  pqxx::work work(connection);
  work.exec("CREATE TABLE streamed (n int, word text)");
  std::vector<Row> sent, received;
  pqxx::stream_to in(work, "streamed");
  for (int n = 0; n < 3000; ++n) in << sent.emplace_back(n, "tab\t" + std::to_string(n));
  in.complete();
  pqxx::stream_from out(work, "streamed");
  for (Row row; out >> row;) received.push_back(row);
  out.complete();
  work.commit();
  std::ranges::sort(received);
  EXPECT_EQ(received, sent);
}

TEST(Libpqxx, GetsTheSqlStateAndCarriesOn) {
  pqxx::connection connection(SharedServer().Address());
  pqxx::nontransaction work(connection);
  try {
    work.exec("SELECT 1 / (n - 50000) FROM generate_series(1, 100000) n");
    ADD_FAILURE() << "the query succeeded";
  } catch (const pqxx::sql_error& error) {
    EXPECT_EQ(error.sqlstate(), "22012");
  }
  EXPECT_EQ(work.exec1("SELECT 6 * 7")[0].as<int>(), 42);
}

TEST(Libpqxx, ReadsACursorInStrides) {
  pqxx::connection connection(SharedServer().Address());
  pqxx::read_transaction work(connection);
  pqxx::icursorstream cursor(work, "SELECT generate_series(1, 25) ORDER BY 1", "numbers", 10);
  cursor.ignore(3);
  std::vector<int> firsts;
  for (pqxx::result rows; cursor >> rows;) firsts.push_back(rows[0][0].as<int>());
  EXPECT_THAT(firsts, testing::ElementsAre(4, 14, 24));
}

TEST(Libpqxx, PipelinesQueriesAfterASubtransaction) {
  pqxx::connection connection(SharedServer().Address());
  pqxx::work work(connection);
  work.exec("CREATE TEMP TABLE t AS SELECT 1 AS n");
  {
    pqxx::subtransaction given_up(work);
    given_up.exec("INSERT INTO t VALUES (10)");
  }
  pqxx::pipeline pipeline(work);
  pipeline.insert("INSERT INTO t VALUES (100)");
  const auto total = pipeline.insert("SELECT sum(n) FROM t");
  EXPECT_EQ(pipeline.retrieve(total)[0][0].as<int>(), 101);
}

TEST(Libpqxx, ServesManyConnectionsAtOnce) {
  constexpr int kClients = 100, kRounds = 3;
  SharedServer().Psql("CREATE TABLE crowd (client int) WITH (DISTRIBUTION = HASH (client))");
  std::vector<std::jthread> threads;
  threads.reserve(kClients);
  for (int client = 0; client < kClients; ++client) {
    threads.emplace_back([client] {
      pqxx::connection connection(SharedServer().Address());
      pqxx::nontransaction work(connection);
      for (int round = 1; round <= kRounds; ++round) {
        work.exec_params("INSERT INTO crowd VALUES ($1)", client);
        const pqxx::row count =
            work.exec_params1("SELECT count(*) FROM crowd WHERE client = $1", client);
        EXPECT_EQ(count[0].as<int>(), round);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(SharedServer().Psql("SELECT count(*) FROM crowd"), "300\n");
}

}  // namespace
}  // namespace threescore
