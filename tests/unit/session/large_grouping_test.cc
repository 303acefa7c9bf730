// The ways of grouping that only very many rows or groups take.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;
using LargeGrouping = SessionTest;

// The rows of one key are far apart, so that a small table merges none of them.
TEST_F(LargeGrouping, RowsThatDoNotMergeArePassedOnAsPartialGroups) {
  Sql(R"(CREATE TABLE keyed AS
           SELECT i % 300000 * 1000003::bigint AS k, nullif(i % 7, 0) AS v, (i % 3)::text AS s
           FROM generate_series(0, 2099999) i)");
  const std::string groups =
      "SELECT k, count(*) n, count(v) c, sum(v) total, max(s) m FROM keyed GROUP BY k";
  EXPECT_THAT(Sql("EXPLAIN (FORMAT COMPACT) " + groups), HasSubstr("PartialAggregate"));
  EXPECT_EQ(Sql("SELECT n, c, total, m, count(*) FROM (" + groups +
                ") g GROUP BY 1, 2, 3, 4 HAVING m = '2'"),
            "7,6,21,2,100000");
}

TEST_F(LargeGrouping, SliversKeepEachKeyTogether) {
  Sql("CREATE TABLE keyed AS SELECT i / 2 AS k, i AS v FROM generate_series(0, 4199999) i");
  EXPECT_EQ(Sql("SELECT count(*), min(n), max(n), sum(total) FROM "
                "(SELECT count(*) n, sum(v) total FROM keyed GROUP BY k) g"),
            "2100000,2,2,8819997900000");
}

}  // namespace
}  // namespace threescore
