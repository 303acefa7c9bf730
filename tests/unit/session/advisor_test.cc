// Each rule of sys.distribution_advice.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;

class Advisor : public SessionTest {
 protected:
  Advisor() {
    options_.nodes = 3;
    Restart();
    Sql(R"(CREATE TABLE rider AS SELECT id, id % 50 AS town FROM generate_series(1, 20000) id;
           CREATE TABLE ride AS SELECT id, 1 + id::bigint * 7919 % 20000 AS rider, id % 20 AS kind,
             CASE WHEN id % 5 > 0 THEN id % 9000 END AS promo,
             CASE WHEN id % 4 > 0 THEN id % 9000 ELSE 0 END AS dock,
             date '2020-01-01' + id % 3000 AS day,
             to_char(date '2020-01-01' + id % 3000, 'YYYYMMDD')::int AS day_key, id % 97 AS fare
           FROM generate_series(1, 100000) id)");
  }

  std::string Advice(std::string_view table, std::string_view columns = "recommended") {
    return Sql(fmt::format("SELECT {} FROM sys.distribution_advice WHERE table_name = '{}'",
                           columns, table));
  }
  void GroupBy(std::string_view column, std::string_view filter = "true") {
    EXPECT_EQ(Sql(fmt::format("SELECT count(*) > 0 FROM (SELECT sum(fare) s FROM ride WHERE {} "
                              "GROUP BY {}) g WHERE s >= 0",
                              filter, column)),
              "t");
  }
  void Join() {
    EXPECT_EQ(Sql("SELECT count(town + fare) FROM ride JOIN rider ON rider.id = rider"), "100000");
  }
  int64_t BytesMovedByJoin() {
    Join();
    return std::stoll(
        Sql(R"(SELECT sum(moved_bytes) FROM sys.dm_pdw_request_steps WHERE request_id =
      (SELECT request_id FROM sys.dm_pdw_exec_requests WHERE command LIKE 'SELECT count(town%'
       ORDER BY submit_time DESC LIMIT 1))"));
  }
  void TakeAdvice() {
    EXPECT_EQ(Sql(Sql("SELECT statement FROM sys.distribution_advice WHERE statement IS NOT NULL")),
              "ALTER TABLE");
  }
};

TEST_F(Advisor, WithoutAWorkloadNothingChanges) {
  EXPECT_EQ(Advice("ride", "recommended, statement IS NULL, saved_bytes, reason"),
            "ROUND_ROBIN,t,0,No recorded query reads it.");
}

TEST_F(Advisor, HashesOnTheGroupingKeyAndPredictsItsSkew) {
  GroupBy("rider");
  EXPECT_EQ(Advice("ride", "statement, saved_bytes > 10000"),
            "ALTER TABLE public.ride SET (DISTRIBUTION = HASH (rider)),t");
  const std::string predicted = Advice("ride", "predicted_skew_percent");
  TakeAdvice();
  EXPECT_EQ(Sql("SELECT skew_percent FROM sys.table_health WHERE table_name = 'ride'"), predicted);
  EXPECT_EQ(Advice("ride", "recommended, statement IS NULL"), "HASH (rider),t");
}

TEST_F(Advisor, TheCommonerGroupingWins) {
  GroupBy("id");
  for (int i = 0; i < 20; ++i) GroupBy("rider", fmt::format("fare >= -{}", i + 1));
  EXPECT_EQ(Advice("ride"), "HASH (rider)");
}

TEST_F(Advisor, ReplicatesASmallDimension) {
  const int64_t before = BytesMovedByJoin();
  EXPECT_EQ(Advice("rider"), "REPLICATE");
  EXPECT_EQ(Advice("ride", "statement"), "");
  TakeAdvice();
  EXPECT_LT(BytesMovedByJoin() * 20, before);
}

TEST_F(Advisor, LeavesASmallTableReplicated) {
  Sql("ALTER TABLE rider SET (DISTRIBUTION = REPLICATE)");
  EXPECT_EQ(Sql("SELECT count(*) FROM (SELECT max(town) FROM rider GROUP BY id) g"), "20000");
  EXPECT_EQ(Advice("rider"), "REPLICATE");
}

TEST_F(Advisor, HashesABiggerDimensionWithItsFact) {
  const int64_t before = BytesMovedByJoin();
  Sql("SET advisor_replicate_limit = '1kB'");
  EXPECT_EQ(Advice("rider"), "HASH (id)");
  EXPECT_EQ(Advice("ride"), "HASH (rider)");
  EXPECT_THAT(Advice("rider", "reason"), HasSubstr("over the size limit"));
  TakeAdvice();
  EXPECT_LT(BytesMovedByJoin() * 20, before);
}

TEST_F(Advisor, DoesNotReplicateWhatOftenChanges) {
  Join();
  for (int i = 0; i < 10; ++i) Sql("UPDATE rider SET town = town + 1 WHERE town = 3 OR id = 1");
  EXPECT_THAT(Advice("rider", "recommended, reason"),
              testing::AllOf(testing::StartsWith("HASH (id)"), HasSubstr("changes too often")));
}

TEST_F(Advisor, AvoidsUnfitKeys) {
  const std::pair<const char*, const char*> faults[] = {{"kind", "has few values"},
                                                        {"promo", "is NULL in 20%"},
                                                        {"dock", "has a dominant value"},
                                                        {"day", "is a date"},
                                                        {"day_key", "is a date"}};
  for (const auto& [column, fault] : faults) {
    Restart();
    GroupBy(column);
    EXPECT_EQ(Advice("ride"), "ROUND_ROBIN") << column;
    EXPECT_THAT(Advice("ride", "reason"), HasSubstr(fmt::format("Not {}: it {}", column, fault)));
  }
}

TEST_F(Advisor, AvoidsAnUpdatedKey) {
  GroupBy("rider");
  Sql("UPDATE ride SET rider = 2 WHERE id = 1");
  EXPECT_THAT(Advice("ride", "reason"), HasSubstr("Not rider: it is updated"));
}

TEST_F(Advisor, AvoidsAKeyThatIsMostlyFilteredOn) {
  GroupBy("rider");
  for (int i = 1; i <= 3; ++i) Sql(fmt::format("SELECT sum(fare) FROM ride WHERE rider = {}", i));
  EXPECT_THAT(Advice("ride", "reason"), HasSubstr("Not rider: it is mostly filtered on"));
}

TEST_F(Advisor, LeavesAStagingTable) {
  Sql("CREATE TABLE stage (LIKE ride); CREATE TABLE total (rider bigint, fare bigint)");
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(Sql("TRUNCATE stage; INSERT INTO stage SELECT * FROM ride;"
                  "INSERT INTO total SELECT rider, sum(fare) FROM stage GROUP BY 1"),
              "INSERT 0 20000");
  }
  EXPECT_THAT(Advice("stage", "recommended, reason"),
              HasSubstr("ROUND_ROBIN,It is a staging table"));
}

TEST_F(Advisor, TakesATableOffALopsidedKey) {
  Sql("ALTER TABLE ride SET (DISTRIBUTION = HASH (dock))");
  EXPECT_EQ(Advice("ride"), "ROUND_ROBIN");
}

TEST_F(Advisor, MoreNodesMeanMoreToSave) {
  Join();
  const int64_t on_three = std::stoll(Advice("rider", "saved_bytes"));
  Sql("SET advisor_nodes = 6");
  EXPECT_EQ(Advice("rider", "nodes"), "6");
  EXPECT_GT(std::stoll(Advice("rider", "saved_bytes")), on_three);
}

TEST_F(Advisor, ReplaysParametersAndSearchPaths) {
  Sql(R"(CREATE SCHEMA "Odd One"; ALTER TABLE ride SET SCHEMA "Odd One"; SET search_path = "Odd One";
         PREPARE p (int) AS SELECT sum(fare) FROM ride WHERE fare > $1 GROUP BY rider; EXECUTE p (5))");
  Sql("RESET search_path");
  EXPECT_EQ(Advice("ride", "statement"),
            R"(ALTER TABLE "Odd One".ride SET (DISTRIBUTION = HASH (rider)))");
}

TEST_F(Advisor, SkipsWhatNoLongerBinds) {
  Join();
  Sql("DROP TABLE rider");
  EXPECT_EQ(Advice("ride", "reason"), "No recorded query reads it.");
}

}  // namespace
}  // namespace threescore
