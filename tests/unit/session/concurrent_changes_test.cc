// UPDATE, DELETE and MERGE beside other transactions.
#include <thread>

#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

TEST_F(SessionTest, ConcurrentIncrementsAreAllKept) {
  Sql("INSERT INTO t VALUES (0), (1000)");
  std::vector<std::jthread> threads;
  for (const char* sql : {"UPDATE t SET a = a + 1 WHERE a < 1000",
                          "MERGE INTO t USING (SELECT 1 AS n) s ON a < 1000 WHEN MATCHED THEN "
                          "UPDATE SET a = a + n"}) {
    threads.emplace_back([this, sql] {
      Client client(*warehouse_);
      for (int i = 0; i < 20; ++i) EXPECT_THAT(client.Run(sql), testing::EndsWith("E 1"));
    });
  }
  threads.clear();
  Restart();
  EXPECT_EQ(Sql("SELECT a FROM t ORDER BY a"), "40;1000");
  EXPECT_EQ(StoredFiles(), 2);
}

TEST_F(SessionTest, ASnapshotKeepsDeletedRowsButCannotChangeThem) {
  Sql("INSERT INTO t VALUES (1), (2), (3)");
  Client other(*warehouse_);
  Sql("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t");
  EXPECT_EQ(other.Run("DELETE FROM t WHERE a = 1"), "DELETE 1");
  EXPECT_EQ(Sql("SELECT sum(a) FROM t"), "6");
  EXPECT_EQ(Sql("UPDATE t SET a = 20 WHERE a = 2"), "UPDATE 1");
  EXPECT_EQ(other.Run("SELECT sum(a) FROM t"), "5");
  EXPECT_EQ(Sql("UPDATE t SET a = 10 WHERE a = 1"), "40001");
  Sql("ROLLBACK");
  EXPECT_EQ(Sql("SELECT sum(a) FROM t"), "5");
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(SessionTest, CountsLeaveDeletedRowsOut) {
  Sql("CREATE TABLE r WITH (DISTRIBUTION = REPLICATE) AS SELECT generate_series(1, 100) AS a");
  Sql("DELETE FROM r WHERE a > 30");
  EXPECT_EQ(Sql("SELECT reltuples FROM pg_class WHERE relname = 'r'"), "30");
  EXPECT_THAT(Sql("DBCC PDW_SHOWSPACEUSED('r')"), testing::StartsWith("30,"));
  EXPECT_THAT(Sql("EXPLAIN TABLE r"), testing::HasSubstr("rows=30"));
  Sql("DELETE FROM r");
  EXPECT_EQ(Sql("SELECT pg_table_size('r')"), "0");
  EXPECT_EQ(StoredFiles(), 0);
}

}  // namespace
}  // namespace threescore
