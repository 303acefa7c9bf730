// Groupings when half of a table has one key.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;
using testing::Not;

class Skew : public SessionTest {
 protected:
  Skew() {
    options_.threads = 6;
    Restart();
    Sql(R"(CREATE TABLE lopsided WITH (DISTRIBUTION = HASH (k)) AS
             SELECT CASE WHEN i % 2 = 0 THEN 0 ELSE i END AS k, i % 10 AS v
             FROM generate_series(1, 400000) i;
           CREATE TABLE spread AS SELECT * FROM lopsided;
           CREATE TABLE even WITH (DISTRIBUTION = HASH (k)) AS
             SELECT i AS k, i % 10 AS v FROM generate_series(1, 400000) i)");
  }
};

TEST_F(Skew, IsGroupedInPartsWithTheSameAnswer) {
  for (const std::string table : {"lopsided", "spread"}) {
    const std::string groups = "SELECT k, count(*) n, avg(v) a FROM " + table + " GROUP BY k";
    EXPECT_THAT(Sql("EXPLAIN (FORMAT COMPACT) " + groups), HasSubstr("PartialAggregate"));
    EXPECT_EQ(Sql("SELECT count(*), max(n), sum(n), sum(a)::int FROM (" + groups + ") g"),
              "200001,200000,400000,1000004");
    EXPECT_EQ(
        Sql("SELECT max(n) FROM (SELECT count(DISTINCT v) n FROM " + table + " GROUP BY k) g"),
        "5");
  }
}

TEST_F(Skew, AnEvenTableIsGroupedInOnePass) {
  EXPECT_THAT(Sql("EXPLAIN (FORMAT COMPACT) SELECT k, count(*) FROM even GROUP BY k"),
              testing::AllOf(HasSubstr("Aggregate"), Not(HasSubstr("Partial"))));
}

TEST_F(Skew, AnAggregateThatCannotBeSplitSeesWholeGroups) {
  EXPECT_EQ(Sql("SELECT count(*), max(cardinality(vs)) FROM "
                "(SELECT array_agg(v ORDER BY v) vs FROM lopsided GROUP BY k) g"),
            "200001,200000");
}

}  // namespace
}  // namespace threescore
