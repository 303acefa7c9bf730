// Partitions and redistribution beside other transactions, merges and restarts.
#include <random>
#include <set>

#include "tests/unit/session/upkeep_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class TableDesignTest : public UpkeepTest {
 protected:
  TableDesignTest() {
    Sql("CREATE TABLE p (a int, b text) WITH (DISTRIBUTION = HASH (b),"
        " PARTITION (a RANGE RIGHT FOR VALUES (2000, 4000)));"
        "CREATE TABLE s (a int, b text) WITH (DISTRIBUTION = HASH (b))");
    for (int first = 0; first < 6000; first += 1000) Load("p", first);
  }
  std::string Span(std::string_view table) {
    return Sql(fmt::format("SELECT count(*), min(a), max(a) FROM {}", table));
  }
  void FailWrites() { store_->fault = FaultyStore::Fault::kFailedWrite; }
};

TEST_F(TableDesignTest, SwitchMergeAndASplitBetweenFilesWriteNothing) {
  Sql("DELETE FROM p WHERE a = 2000");
  FailWrites();
  for (const char* sql : {"ALTER TABLE p SPLIT RANGE (3000)", "ALTER TABLE p MERGE RANGE (4000)",
                          "ALTER TABLE p SWITCH PARTITION 2 TO s"}) {
    EXPECT_EQ(Sql(sql), "ALTER TABLE") << sql;
  }
  EXPECT_THAT(client_->notices, IsEmpty());
  Restart();
  EXPECT_EQ(Span("s"), "999,2001,2999");
  EXPECT_EQ(Sql("ALTER TABLE s SWITCH TO p PARTITION 2; DROP TABLE s"), "DROP TABLE");
  Restart();
  EXPECT_EQ(Span("p"), "5999,0,5999");
  EXPECT_EQ(StoredFiles(), 6);
  Sql("DROP TABLE p");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(TableDesignTest, ASplitRewritesOnlyTheFilesThatItCuts) {
  const std::vector<std::string> before = store_->List();
  Sql("ALTER TABLE p SPLIT RANGE (2500)");
  const std::vector<std::string> after = store_->List();
  EXPECT_EQ(std::ranges::count_if(
                before, [&](const auto& name) { return std::ranges::count(after, name) == 0; }),
            1);
  Sql("ALTER TABLE p SWITCH PARTITION 3 TO s");
  EXPECT_EQ(Span("s"), "1500,2500,3999");
}

TEST_F(TableDesignTest, MergesStayWithinAPartition) {
  Sql("ALTER INDEX ALL ON p REORGANIZE PARTITION = 2");
  EXPECT_EQ(StoredFiles(), 5);
  Sql("VACUUM");
  EXPECT_EQ(StoredFiles(), 3);
}

TEST_F(TableDesignTest, AMergeWaitsForAnOpenSplit) {
  Client other(*warehouse_);
  other.Run("BEGIN; ALTER TABLE p SPLIT RANGE (3000)");
  auto vacuum = client_->Launch("VACUUM p");
  EXPECT_TRUE(IsWaiting(vacuum));
  EXPECT_EQ(other.Run("COMMIT"), "COMMIT");
  EXPECT_EQ(vacuum.get(), "VACUUM");
  Sql("ALTER TABLE p SWITCH PARTITION 2 TO s");
  EXPECT_EQ(Span("s"), "1000,2000,2999");
}

TEST_F(TableDesignTest, AnOpenSwitchFollowsAMerge) {
  {
    Client other(*warehouse_);
    other.Run("BEGIN; ALTER TABLE p SWITCH PARTITION 2 TO s");
    EXPECT_EQ(Sql("VACUUM p"), "VACUUM");
    EXPECT_EQ(Span("p"), "6000,0,5999");
    EXPECT_EQ(other.Run("COMMIT"), "COMMIT");
  }
  Restart();
  EXPECT_EQ(Span("p WHERE a BETWEEN 1999 AND 4000"), "2,1999,4000");
  EXPECT_EQ(Span("s"), "2000,2000,3999");
}

TEST_F(TableDesignTest, AFrozenSnapshotCannotMoveRowsThatItDoesNotSee) {
  for (const char* sql : {"ALTER TABLE p SWITCH PARTITION 2 TO s", "ALTER TABLE p SPLIT RANGE (9)",
                          "ALTER TABLE p SET (DISTRIBUTION = REPLICATE)"}) {
    Client other(*warehouse_);
    other.Run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM p");
    Sql("INSERT INTO p VALUES (5), (2500)");
    EXPECT_EQ(other.Run(sql), "40001") << sql;
  }
}

TEST_F(TableDesignTest, ReadersGoOnDuringARedistributionAndWritersWait) {
  Client changer(*warehouse_), reader(*warehouse_);
  reader.Run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM p");
  changer.Run("BEGIN; ALTER TABLE p SET (DISTRIBUTION = HASH (a))");
  EXPECT_EQ(Span("p"), "6000,0,5999");
  auto insert = client_->Launch("INSERT INTO p VALUES (7, 'late')");
  EXPECT_TRUE(IsWaiting(insert));
  changer.Run("COMMIT");
  EXPECT_EQ(insert.get(), "INSERT 0 1");
  EXPECT_EQ(reader.Run("SELECT count(*) FROM p WHERE a = 7"), "1");
  EXPECT_EQ(Sql("SELECT count(*) FROM p WHERE a = 7"), "2");
}

TEST_F(TableDesignTest, AFailedRewriteChangesNothing) {
  FailWrites();
  EXPECT_EQ(Sql("ALTER TABLE p SET (DISTRIBUTION = HASH (a))"), "58030");
  EXPECT_THAT(Sql("SELECT reloptions FROM pg_class WHERE relname = 'p'"), HasSubstr("hash(b)"));
  EXPECT_EQ(Span("p"), "6000,0,5999");
}

TEST_F(TableDesignTest, ARebuildSortsRowsBetweenFiles) {
  Sql("CREATE TABLE o WITH (DISTRIBUTION = HASH (a)) AS"
      " SELECT nullif(n * 7 % 1000, 500) AS a FROM generate_series(1, 1000000) n");
  EXPECT_EQ(Sql("CREATE CLUSTERED INDEX i ON o (a)"), "CREATE INDEX");
  EXPECT_EQ(Span("o"), "1000000,0,999");
  // Tuple ids count up through the files.
  EXPECT_EQ(
      Sql("SELECT max(ctid) FILTER (WHERE a < 400) < min(ctid) FILTER (WHERE a > 600) FROM o"),
      "t");
}

TEST_F(TableDesignTest, ThousandsOfPartitionsAreWrittenInLittleMemory) {
  options_.memory_limit_bytes = size_t{32} << 20;
  Restart();
  std::string boundaries = "1";
  for (int i = 2; i < 3000; ++i) boundaries += fmt::format(",{}", i);
  Sql(fmt::format("CREATE TABLE m (a int) WITH (PARTITION (a RANGE RIGHT FOR VALUES ({})))",
                  boundaries));
  EXPECT_EQ(Sql("INSERT INTO m SELECT n % 3000 FROM generate_series(1, 60000) n"),
            "INSERT 0 60000");
  EXPECT_EQ(Sql("CREATE TABLE one (a int); ALTER TABLE m SWITCH PARTITION 2000 TO one"),
            "ALTER TABLE");
  EXPECT_EQ(Span("one"), "20,1999,1999");
}

// Whatever has happened to a table, each partition holds just the rows of its range.
TEST_F(TableDesignTest, RandomChangesAgreeWithAPlainTable) {
  StartBackgroundMerges();
  std::mt19937 random(60);
  Sql("CREATE TABLE model AS TABLE p");
  std::set<int> boundaries = {2000, 4000};
  const auto on_both = [&](const std::string& head, const std::string& tail) {
    ASSERT_EQ(Sql(head + " p " + tail), Sql(head + " model " + tail));
  };
  for (int step = 0; step < 120; ++step) {
    const int key = static_cast<int>(random() % 12) * 500, few = static_cast<int>(random() % 90);
    switch (random() % 5) {
      case 0:
        on_both("INSERT INTO", fmt::format("SELECT nullif(n * 67, 0), 'n' || n"
                                           " FROM generate_series(0, {}) n",
                                           few));
        break;
      case 1:
        on_both("UPDATE", fmt::format("SET a = (a + {}) % 6000 WHERE a % 97 = {}", key, few));
        break;
      case 2:
        ASSERT_EQ(Sql(fmt::format("ALTER TABLE p {} RANGE ({})",
                                  boundaries.contains(key) ? "MERGE" : "SPLIT", key)),
                  "ALTER TABLE");
        if (boundaries.erase(key) == 0) boundaries.insert(key);
        break;
      case 3:
        Sql(few % 2 == 0   ? "VACUUM"
            : few % 3 == 0 ? "ALTER TABLE p RESET (storage)"
                           : "ALTER TABLE p SET (CLUSTERED INDEX (b))");
        break;
      default: {
        const auto next = boundaries.upper_bound(key);
        const auto number = std::distance(boundaries.begin(), next) + 1;
        const std::string sums = "SELECT count(*), sum(a), count(DISTINCT b) FROM ";
        ASSERT_EQ(Sql(fmt::format("ALTER TABLE p SWITCH PARTITION {} TO s; {} s", number, sums)),
                  Sql(fmt::format("{} model WHERE coalesce(a, -1) >= {} AND coalesce(a, -1) < {}",
                                  sums, number == 1 ? -1 : *std::prev(next),
                                  next == boundaries.end() ? 9999 : *next)));
        ASSERT_EQ(Sql(fmt::format("ALTER TABLE s SWITCH TO p PARTITION {}", number)),
                  "ALTER TABLE");
      }
    }
  }
  Restart();
  EXPECT_EQ(Sql("SELECT * FROM p ORDER BY a, b"), Sql("SELECT * FROM model ORDER BY a, b"));
  EXPECT_EQ(upkeep_errors_, 0);
}

}  // namespace
}  // namespace threescore
