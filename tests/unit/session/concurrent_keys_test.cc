// Keys and foreign keys beside other transactions, merges and restarts.
#include <atomic>
#include <random>
#include <thread>

#include "tests/unit/session/upkeep_fixture.h"

namespace threescore {
namespace {

constexpr char kFrozen[] = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT";

class KeysTest : public UpkeepTest {
 protected:
  KeysTest() {
    Sql("CREATE TABLE p (id int PRIMARY KEY, n int); INSERT INTO p VALUES (1, 0), (2, 0);"
        "CREATE TABLE c (p int REFERENCES p); CREATE TABLE d (p int REFERENCES p ON DELETE "
        "CASCADE)");
  }

  // Runs `work` on four threads, each with a client and a seed of its own.
  void Race(const std::function<void(Client&, std::mt19937&)>& work) {
    std::vector<std::jthread> threads;
    for (const unsigned seed : {1, 2, 3, 4}) {
      threads.emplace_back([&, seed] {
        Client client(*warehouse_);
        std::mt19937 random(seed);
        for (int i = 0; i < 60; ++i) work(client, random);
      });
    }
  }
};

TEST_F(KeysTest, InsertsDoNotWaitAndTheLaterCommitOfAKeyFails) {
  Client other(*warehouse_);
  EXPECT_EQ(Sql("BEGIN; INSERT INTO p VALUES (3), (4)"), "INSERT 0 2");
  EXPECT_EQ(other.Run("INSERT INTO p VALUES (5)"), "INSERT 0 1");
  EXPECT_EQ(Sql("COMMIT"), "COMMIT");

  EXPECT_EQ(Sql("BEGIN; COPY p (id) FROM STDIN", "6\n7\n"), "COPY 2");
  EXPECT_EQ(other.Run("INSERT INTO p VALUES (7)"), "INSERT 0 1");
  other.Run("VACUUM");
  EXPECT_EQ(Sql("COMMIT"), "23505");
  EXPECT_EQ(Sql("SELECT id FROM p WHERE id > 5"), "7");
}

TEST_F(KeysTest, LargeLoadsAreRecheckedToo) {
  Client other(*warehouse_);
  const char* load = "BEGIN; INSERT INTO p SELECT generate_series({}, {})";
  Sql(fmt::format(fmt::runtime(load), 10, 80'000));
  other.Run(fmt::format(fmt::runtime(load), 80'000, 160'000));
  EXPECT_EQ(Sql("COMMIT"), "COMMIT");
  EXPECT_EQ(other.Run("COMMIT"), "23505");
}

TEST_F(KeysTest, ARepeatedKeyIsFoundAfterBothRowsAreRewritten) {
  Client other(*warehouse_);
  int id = 10;
  for (const char* rewrite : {"UPDATE p SET n = 1", "ALTER TABLE p ADD line serial"}) {
    const std::string insert = fmt::format("INSERT INTO p VALUES ({})", ++id);
    Sql("BEGIN;" + insert);
    EXPECT_EQ(other.Run(insert), "INSERT 0 1");
    Sql(rewrite);
    EXPECT_EQ(Sql("COMMIT"), "23505") << rewrite;
  }
  EXPECT_EQ(Sql("SELECT id FROM p WHERE id > 10 ORDER BY 1"), "11;12");
}

TEST_F(KeysTest, DeletingARepeatedKeyDoesNotCascadeToTheChildrenOfTheOther) {
  Client other(*warehouse_);
  Sql("BEGIN; INSERT INTO p VALUES (3, 1)");
  EXPECT_EQ(other.Run("INSERT INTO p VALUES (3, 2); INSERT INTO d VALUES (3)"), "INSERT 0 1");
  EXPECT_EQ(Sql("DELETE FROM p WHERE n = 1"), "23505");
  Sql("COMMIT");
  EXPECT_EQ(Sql("TABLE d"), "3");
}

TEST_F(KeysTest, AKeyThatCameAndWentMeanwhileIsFree) {
  Client other(*warehouse_);
  Sql("BEGIN; INSERT INTO p VALUES (3)");
  other.Run("INSERT INTO p VALUES (3), (4)");
  other.Run("DELETE FROM p WHERE id = 3");
  EXPECT_EQ(Sql("COMMIT"), "COMMIT");
}

TEST_F(KeysTest, AnExpressionIndexIsRecheckedToo) {
  Client other(*warehouse_);
  Sql("CREATE UNIQUE INDEX ON p (abs(id)) WHERE n > 0");
  Sql("BEGIN; INSERT INTO p VALUES (3, 1)");
  other.Run("INSERT INTO p VALUES (-3, 1)");
  EXPECT_EQ(Sql("COMMIT"), "23505");
}

TEST_F(KeysTest, AFrozenTransactionMeetsKeysThatItCannotSee) {
  Client other(*warehouse_);
  int id = 10;
  const auto after_an_insert = [&](std::string_view begin, std::string_view ending) {
    Sql(begin);
    other.Run(fmt::format("INSERT INTO p VALUES ({})", ++id));
    const std::string answer = Sql(fmt::format("INSERT INTO p VALUES ({}) {}", id, ending));
    Sql("ROLLBACK");
    return answer;
  };
  EXPECT_EQ(after_an_insert(kFrozen, ""), "23505");
  EXPECT_EQ(after_an_insert(kFrozen, "ON CONFLICT DO NOTHING"), "40001");
  EXPECT_EQ(after_an_insert(kFrozen, "ON CONFLICT (id) DO UPDATE SET n = 1"), "40001");
  EXPECT_EQ(after_an_insert("BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE p", ""), "40001");
}

TEST_F(KeysTest, AnUpsertWaitsForAnOpenInsert) {
  Client other(*warehouse_);
  Sql("BEGIN; INSERT INTO p VALUES (3, 10)");
  auto upsert =
      other.Launch("INSERT INTO p VALUES (3, 0) ON CONFLICT (id) DO UPDATE SET n = p.n + 1");
  EXPECT_TRUE(IsWaiting(upsert));
  Sql("COMMIT");
  EXPECT_EQ(upsert.get(), "INSERT 0 1");
  EXPECT_EQ(Sql("SELECT n FROM p WHERE id = 3"), "11");
}

TEST_F(KeysTest, ADeleteOfAParentWaitsForNewChildrenButAnUpdateOfItsOtherColumnsDoesNot) {
  Client other(*warehouse_);
  Sql("BEGIN; INSERT INTO c VALUES (1)");
  EXPECT_EQ(other.Run("UPDATE p SET n = 1"), "UPDATE 2");
  EXPECT_EQ(other.Run("INSERT INTO c VALUES (2)"), "INSERT 0 1");
  auto deletion = other.Launch("DELETE FROM p WHERE id = 1");
  EXPECT_TRUE(IsWaiting(deletion));
  Sql("COMMIT");
  EXPECT_EQ(deletion.get(), "23503");
}

TEST_F(KeysTest, ANewChildWaitsForADeleteOfParents) {
  Client other(*warehouse_);
  Sql("BEGIN; DELETE FROM p WHERE id = 1");
  auto insert = other.Launch("INSERT INTO c VALUES (1)");
  EXPECT_TRUE(IsWaiting(insert));
  Sql("COMMIT");
  EXPECT_EQ(insert.get(), "23503");
}

TEST_F(KeysTest, AFrozenTransactionLeavesNoOrphans) {
  Client other(*warehouse_);
  const auto after = [&](std::string_view theirs, std::string_view own) {
    Sql(kFrozen);
    other.Run(theirs);
    const std::string answer = Sql(own);
    Sql("ROLLBACK");
    return answer;
  };
  EXPECT_EQ(after("INSERT INTO c VALUES (1)", "DELETE FROM p WHERE id = 1"), "23503");
  EXPECT_EQ(after("INSERT INTO d VALUES (2)", "DELETE FROM p WHERE id = 2"), "40001");
  EXPECT_EQ(after("DELETE FROM p WHERE id = 2", "INSERT INTO c VALUES (2)"), "40001");
  EXPECT_EQ(after("INSERT INTO p VALUES (3)", "INSERT INTO c VALUES (3)"), "23503");
  EXPECT_EQ(after("CREATE TABLE e (p int REFERENCES p); INSERT INTO e VALUES (3)",
                  "DELETE FROM p WHERE id = 3"),
            "40001");
}

TEST_F(KeysTest, RacingInsertsAndUpsertsLoseNothing) {
  StartBackgroundMerges();
  std::atomic<int> counted = 0;
  Race([&](Client& client, std::mt19937& random) {
    const bool upserts = random() % 2 == 0;
    const std::string answer =
        client.Run(fmt::format("INSERT INTO p VALUES ({}, 1) {}", random() % 80,
                               upserts ? "ON CONFLICT (id) DO UPDATE SET n = p.n + 1" : ""));
    counted += answer == "INSERT 0 1";
    if (upserts || answer != "23505") EXPECT_EQ(answer, "INSERT 0 1");
  });
  EXPECT_EQ(Sql("SELECT sum(n), count(*) - count(DISTINCT id) FROM p"),
            fmt::format("{},0", counted.load()));
}

TEST_F(KeysTest, RacingParentsAndChildrenLeaveNoOrphans) {
  StartBackgroundMerges();
  Race([&](Client& client, std::mt19937& random) {
    constexpr const char* kStatements[] = {
        "INSERT INTO p VALUES ({})", "INSERT INTO d VALUES ({})", "DELETE FROM p WHERE id = {}",
        "UPDATE d SET p = {} WHERE p % 2 = 0", "UPDATE p SET id = id + 1 WHERE id = {}"};
    const std::string answer = client.Run(
        fmt::format(fmt::runtime(kStatements[random() % std::size(kStatements)]), random() % 6));
    EXPECT_THAT(answer, testing::MatchesRegex("2350[35]|[A-Z]+ .*"));
    EXPECT_EQ(client.Run("SELECT count(*) FROM d WHERE p NOT IN (SELECT id FROM p)"), "0");
  });
}

TEST_F(KeysTest, KeysOutlastARestart) {
  Sql("CREATE UNIQUE INDEX by_n ON p ((n + id)); COMMENT ON INDEX by_n IS 'kept';"
      "CREATE INDEX gone ON p (n); COMMENT ON INDEX gone IS 'not kept'; DROP INDEX gone;"
      "COMMENT ON INDEX p_pkey IS 'key'; INSERT INTO d VALUES (1), (2)");
  Restart();
  EXPECT_EQ(Sql("INSERT INTO p VALUES (1, 7)"), "23505");
  EXPECT_EQ(Sql("INSERT INTO p VALUES (0, 1)"), "23505");
  EXPECT_EQ(Sql("INSERT INTO c VALUES (3)"), "23503");
  EXPECT_EQ(Sql("DELETE FROM p WHERE id = 1; TABLE d"), "2");
  EXPECT_EQ(Sql("SELECT description FROM pg_description WHERE objoid >= 16384 ORDER BY 1"),
            "kept;key");
  EXPECT_EQ(Sql("DROP TABLE p CASCADE"), "DROP TABLE");
  Restart();
  EXPECT_EQ(Sql("INSERT INTO c VALUES (3)"), "INSERT 0 1");
}

TEST_F(KeysTest, CommentsOnConstraintsAndDatabasesOutlastARestart) {
  Sql("ALTER TABLE c ADD CONSTRAINT small CHECK (p < 9); CREATE TABLE e (n int UNIQUE);"
      "COMMENT ON CONSTRAINT small ON c IS 'check'; COMMENT ON CONSTRAINT p_pkey ON p IS 'key';"
      "COMMENT ON CONSTRAINT c_p_fkey ON c IS 'gone'; ALTER TABLE c DROP CONSTRAINT c_p_fkey;"
      "COMMENT ON CONSTRAINT e_n_key ON e IS 'gone'; DROP TABLE e");
  Sql("CREATE DATABASE described");
  EXPECT_EQ(Sql("COMMENT ON DATABASE described IS 'other'"), "COMMENT");
  Restart();
  EXPECT_EQ(Sql("SELECT description FROM pg_description WHERE objoid >= 16384 ORDER BY 1"),
            "check;key");
  EXPECT_EQ(Sql("SELECT shobj_description(oid, 'pg_database') FROM pg_database "
                "WHERE datname = 'described'"),
            "other");
  EXPECT_EQ(Sql("SELECT description FROM pg_shdescription"), "other");
  EXPECT_EQ(Sql("DROP DATABASE described"), "DROP DATABASE");
  Restart();
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_shdescription"), "0");
}

TEST_F(KeysTest, LostKeysLeaveNoFiles) {
  Sql("INSERT INTO p SELECT i * 7919 % 1000003 + 10 FROM generate_series(1, 50000) i");
  EXPECT_EQ(Sql("DELETE FROM p"), "DELETE 50002");
  EXPECT_EQ(StoredFiles(), 0);
}

}  // namespace
}  // namespace threescore
