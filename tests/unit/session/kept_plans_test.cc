// When a repeated query may keep its plan. tests/sql/postgres/kept_plans.test has the answers.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

class KeptPlansTest : public SessionTest {
 protected:
  // Gives the last answer.
  std::string Repeat(std::string_view sql) {
    std::string answer;
    for (int i = 0; i < 4; ++i) answer = Sql(sql);
    return answer;
  }
  std::string Runs() {
    return Sql("SELECT generic_plans, custom_plans FROM pg_prepared_statements");
  }
};

TEST_F(KeptPlansTest, KeepsOneFromTheSecondRunUntilACommit) {
  Sql("INSERT INTO t VALUES (1); PREPARE p (int) AS SELECT count(*) FROM t WHERE a = $1");
  EXPECT_EQ(Repeat("EXECUTE p (1)"), "1");
  EXPECT_EQ(Runs(), "2,2");
  Client(*warehouse_).Run("INSERT INTO t VALUES (1)");
  EXPECT_EQ(Sql("EXECUTE p (1)"), "2");
  Sql("SET plan_cache_mode = force_custom_plan");
  Repeat("EXECUTE p (1)");
  EXPECT_EQ(Runs(), "2,7");
}

TEST_F(KeptPlansTest, TimeGoesOn) {
  for (const char* clock :
       {"SELECT now()", "SELECT 'now'::timestamptz", "SELECT clock_timestamp()"}) {
    const std::string earlier = Repeat(clock);
    EXPECT_NE(Sql(clock), earlier) << clock;
  }
}

TEST_F(KeptPlansTest, ASequenceMovesWithoutACommit) {
  Sql("CREATE SEQUENCE s; CREATE VIEW v AS SELECT last_value FROM s; SELECT nextval('s')");
  EXPECT_EQ(Repeat("TABLE v"), "1");
  Sql("SELECT nextval('s')");
  EXPECT_EQ(Sql("TABLE v"), "2");
}

TEST_F(KeptPlansTest, HoldsNoFile) {
  Sql("INSERT INTO t VALUES (1)");
  Repeat("SELECT a FROM t");
  Client(*warehouse_).Run("DROP TABLE t");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(KeptPlansTest, StillLocksRowsAndNotesReads) {
  Client other(*warehouse_);
  Repeat("SELECT a FROM t FOR UPDATE");
  Sql("BEGIN");
  Sql("SELECT a FROM t FOR UPDATE");
  EXPECT_EQ(other.Run("SELECT a FROM t FOR UPDATE NOWAIT"), "55P03");
  Sql("COMMIT; CREATE TABLE u (a int); SET default_transaction_isolation = serializable");
  Repeat("SELECT a FROM t");
  Sql("BEGIN");
  Sql("SELECT a FROM t");
  other.Run("INSERT INTO t VALUES (1)");
  EXPECT_EQ(Sql("INSERT INTO u VALUES (1); COMMIT"), "40001");
}

TEST_F(KeptPlansTest, StillChecksPrivileges) {
  Sql("CREATE ROLE ann");
  EXPECT_EQ(Repeat("SELECT count(*) FROM t"), "0");
  Sql("SET ROLE ann");
  EXPECT_EQ(Sql("SELECT count(*) FROM t"), "42501");
}

}  // namespace
}  // namespace threescore
