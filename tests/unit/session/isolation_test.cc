// The anomalies that each isolation level must prevent, and those that it may show.
#include <random>
#include <thread>

#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

enum Level : uint8_t { kReadCommitted, kRepeatableRead, kSerializable };
constexpr const char* kLevelNames[] = {"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"};

class IsolationTest : public SessionTest, public testing::WithParamInterface<Level> {
 protected:
  IsolationTest() {
    Sql("CREATE TABLE account (id int, balance int) WITH (distribution = 'hash(id)');"
        "INSERT INTO account VALUES (1, 100), (2, 100)");
  }

  static std::string ByLevel(const char* read_committed, const char* repeatable_read,
                             const char* serializable) {
    return std::array{read_committed, repeatable_read, serializable}[GetParam()];
  }
  static std::string Balance(int id) {
    return fmt::format("SELECT balance FROM account WHERE id = {}", id);
  }
  static std::string Add(int id, int amount) {
    return fmt::format("UPDATE account SET balance = balance + {} WHERE id = {};", amount, id);
  }
  std::string Balances() { return Sql("SELECT balance FROM account ORDER BY id"); }

  // Runs it again for as long as it fails in a way that its level allows.
  static void Retry(Client& client, const std::function<std::string()>& transaction) {
    std::string answer = transaction();
    while (answer == "40001" && GetParam() != kReadCommitted) {
      client.Run("ROLLBACK");
      answer = transaction();
    }
    EXPECT_EQ(answer, "COMMIT");
  }

  const NamedValues startup_ = {{"user", "postgres"},
                                {"default_transaction_isolation", kLevelNames[GetParam()]}};
  Client a_{*warehouse_, startup_}, b_{*warehouse_, startup_};
};

TEST_P(IsolationTest, DirtyRead) {
  a_.Run("BEGIN;" + Add(1, 1) + "DELETE FROM account WHERE id = 2");
  EXPECT_EQ(b_.Run("SELECT sum(balance) FROM account"), "200");
}

TEST_P(IsolationTest, ReadSkewAndPhantom) {
  EXPECT_EQ(a_.Run("BEGIN;" + Balance(1)), "100");
  b_.Run(Add(1, -10) + Add(2, 10) + "INSERT INTO account VALUES (3, 0)");
  EXPECT_EQ(a_.Run(Balance(2)), ByLevel("110", "100", "100"));
  EXPECT_EQ(a_.Run("SELECT count(*) FROM account"), ByLevel("3", "2", "2"));
  EXPECT_EQ(a_.Run("COMMIT"), "COMMIT");
}

TEST_P(IsolationTest, LostUpdate) {
  b_.Run("BEGIN;" + Balance(1));
  a_.Run("BEGIN;" + Add(1, 1));
  std::future<std::string> second = b_.Launch(Add(1, 10));
  EXPECT_TRUE(IsWaiting(second));
  a_.Run("COMMIT");
  EXPECT_EQ(second.get(), ByLevel("UPDATE 1", "40001", "40001"));
  b_.Run("COMMIT");
  EXPECT_EQ(Balances(), ByLevel("111;100", "101;100", "101;100"));
}

TEST_P(IsolationTest, AnUpdateGoesOnIfTheOneBeforeItRollsBack) {
  a_.Run("BEGIN;" + Add(1, 1));
  std::future<std::string> second = b_.Launch(Add(1, 10));
  EXPECT_TRUE(IsWaiting(second));
  EXPECT_EQ(Sql("INSERT INTO t VALUES (1)"), "INSERT 0 1");
  a_.Run("ROLLBACK");
  EXPECT_EQ(second.get(), "UPDATE 1");
  EXPECT_EQ(Balances(), "110;100");
}

TEST_P(IsolationTest, ForUpdateHoldsTheRowsButLetsNewOnesIn) {
  b_.Run("BEGIN; SELECT 1");
  a_.Run("BEGIN;" + Balance(1) + " FOR UPDATE");
  EXPECT_EQ(Sql(Balance(1) + " FOR SHARE NOWAIT"), "55P03");
  EXPECT_EQ(Sql("SELECT FROM account, t FOR UPDATE OF t NOWAIT; EXPLAIN TABLE account FOR UPDATE;"
                "CREATE VIEW v AS TABLE account FOR UPDATE"),
            "CREATE VIEW");
  std::future<std::string> second = b_.Launch(Balance(1) + " FOR UPDATE");
  EXPECT_TRUE(IsWaiting(second));
  a_.Run(Add(1, 1) + "COMMIT");
  EXPECT_EQ(second.get(), ByLevel("101", "40001", "40001"));
  EXPECT_EQ(Sql("INSERT INTO account VALUES (3, 0)"), "INSERT 0 1");
}

TEST_P(IsolationTest, ForShareIsSharedUntilBothUpdate) {
  EXPECT_EQ(a_.Run("BEGIN;" + Balance(1) + " FOR SHARE"), "100");
  EXPECT_EQ(b_.Run("BEGIN;" + Balance(1) + " FOR SHARE"), "100");
  std::future<std::string> theirs = b_.Launch(Add(1, 1));
  const std::string ours = a_.Run(Add(1, 1));
  EXPECT_THAT((std::vector{ours, theirs.get()}),
              testing::UnorderedElementsAre("40P01", "UPDATE 1"));
}

TEST_P(IsolationTest, WriteSkew) {
  EXPECT_EQ(a_.Run("BEGIN; SELECT sum(balance) FROM account"), "200");
  EXPECT_EQ(b_.Run("BEGIN; SELECT sum(balance) FROM account"), "200");
  EXPECT_EQ(a_.Run(Add(1, -200) + "COMMIT"), "COMMIT");
  EXPECT_EQ(b_.Run(Add(2, -200) + "COMMIT"), ByLevel("COMMIT", "COMMIT", "40001"));
  EXPECT_EQ(Balances(), ByLevel("-100;-100", "-100;-100", "-100;100"));
}

TEST_P(IsolationTest, WriteSkewOnRowsThatAreNotThere) {
  const std::string sql = "BEGIN; INSERT INTO t SELECT 1 WHERE NOT EXISTS (TABLE t)";
  EXPECT_EQ(a_.Run(sql), "INSERT 0 1");
  EXPECT_EQ(b_.Run(sql), "INSERT 0 1");
  EXPECT_EQ(a_.Run("COMMIT"), "COMMIT");
  EXPECT_EQ(b_.Run("COMMIT"), ByLevel("COMMIT", "COMMIT", "40001"));
}

// A receipt joins a batch after a report has seen that batch closed.
TEST_P(IsolationTest, ReadOnlyAnomaly) {
  Sql("CREATE TABLE open_batch AS SELECT 1 AS number");
  a_.Run("BEGIN; INSERT INTO t TABLE open_batch");
  b_.Run("UPDATE open_batch SET number = 2");
  EXPECT_EQ(b_.Run("SELECT number, (SELECT count(*) FROM t) FROM open_batch"), "2,0");
  EXPECT_EQ(a_.Run("COMMIT"), ByLevel("COMMIT", "COMMIT", "40001"));
}

TEST_P(IsolationTest, AWriteNeverGoesByADefinitionThatHasBeenReplaced) {
  const auto write_after = [&](const char* ddl, const char* sql) {
    a_.Run("BEGIN; TABLE account");
    Sql(ddl);
    std::string answer = a_.Run(sql);
    a_.Run("COMMIT");
    return answer;
  };
  EXPECT_EQ(write_after("ALTER TABLE account ADD CHECK (balance > 0)",
                        "INSERT INTO account VALUES (3, 0)"),
            ByLevel("23514", "40001", "40001"));
  EXPECT_EQ(write_after("INSERT INTO account VALUES (3, 1)",
                        "ALTER TABLE account ADD CHECK (balance > 1)"),
            ByLevel("23514", "40001", "40001"));
  EXPECT_EQ(write_after("ALTER TABLE account RENAME TO old; CREATE TABLE account AS TABLE old",
                        "DELETE FROM account WHERE id = 1"),
            ByLevel("DELETE 1", "40001", "40001"));
  EXPECT_EQ(
      write_after(
          "DROP TABLE old; ALTER TABLE account RENAME TO old; CREATE TABLE account (LIKE old)",
          "TRUNCATE account"),
      ByLevel("TRUNCATE TABLE", "40001", "40001"));
  EXPECT_EQ(
      write_after(
          "DROP TABLE old; ALTER TABLE account RENAME TO old; CREATE TABLE account (LIKE old)",
          "DROP TABLE account"),
      ByLevel("DROP TABLE", "40001", "40001"));
}

TEST_P(IsolationTest, ConcurrentTransfersKeepTheirTotal) {
  constexpr int kAccounts = 6, kClients = 4, kTransfers = 25;
  Sql(fmt::format("INSERT INTO account SELECT generate_series(3, {}), 100", kAccounts));
  std::array<std::atomic<int>, kAccounts + 1> gained{};
  const auto transfer = [&](int seed) {
    Client client(*warehouse_, startup_);
    std::mt19937 random(seed);
    for (int i = 0; i < kTransfers; ++i) {
      const int from = 1 + random() % kAccounts, to = 1 + random() % kAccounts;
      const int amount = 1 + random() % 50;
      const bool reads_first = random() % 2 == 0;
      Retry(client, [&] {
        std::string debit = Add(from, -amount);
        client.Run("BEGIN");
        if (reads_first) {
          const std::string balance = client.Run(Balance(from) + " FOR UPDATE");
          if (client.transaction_status() == TransactionStatus::kFailed) return balance;
          debit = fmt::format("UPDATE account SET balance = {} - {} WHERE id = {};", balance,
                              amount, from);
        }
        return client.Run(debit + "SAVEPOINT s;" + Add(to, 1000) + "ROLLBACK TO s;" +
                          Add(to, amount) + "COMMIT");
      });
      gained[from] -= amount;
      gained[to] += amount;
      EXPECT_EQ(client.Run("SELECT sum(balance) FROM account"), std::to_string(100 * kAccounts));
    }
  };
  {
    std::vector<std::jthread> clients(kClients);
    for (int seed = 0; seed < kClients; ++seed) clients[seed] = std::jthread(transfer, seed);
  }
  for (int id = 1; id <= kAccounts; ++id) {
    EXPECT_EQ(Sql(Balance(id)), std::to_string(100 + gained[id]));
  }
}

// Each insert is its predecessor's count, which only a serial order keeps distinct.
TEST_F(SessionTest, SerializableInsertsFindASerialOrder) {
  const auto count = [&] {
    Client client(*warehouse_,
                  {{"user", "postgres"}, {"default_transaction_isolation", "serializable"}});
    for (int done = 0; done < 15;) {
      const std::string answer = client.Run("INSERT INTO t SELECT count(*) FROM t");
      if (answer == "40001") continue;
      ASSERT_EQ(answer, "INSERT 0 1");
      ++done;
    }
  };
  {
    const std::jthread clients[] = {std::jthread(count), std::jthread(count), std::jthread(count),
                                    std::jthread(count)};
  }
  EXPECT_EQ(Sql("SELECT count(*), count(DISTINCT a), max(a) FROM t"), "60,60,59");
}

INSTANTIATE_TEST_SUITE_P(EachLevel, IsolationTest,
                         testing::Values(kReadCommitted, kRepeatableRead, kSerializable));

}  // namespace
}  // namespace threescore
