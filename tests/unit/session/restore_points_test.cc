// Restore points and clones: what they hold, and which files stay for them.
#include "engine/commands/restore_points.h"

#include "engine/session/check.h"
#include "engine/session/system_modules.h"
#include "engine/types/calendar.h"
#include "tests/unit/session/upkeep_fixture.h"

namespace threescore {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RestorePointTest : public UpkeepTest {
 protected:
  RestorePointTest() {
    EXPECT_EQ(Sql("CREATE TABLE big (a int, b text) WITH (DISTRIBUTION = HASH (a))"),
              "CREATE TABLE");
  }

  std::string In(const std::string& database, std::string_view sql,
                 const std::string& user = "postgres") {
    return Client(*warehouse_, {{"user", user}, {"database", database}}).Run(sql);
  }
  CheckReport Check() {
    client_.reset();
    warehouse_.reset();
    const CheckReport report = CheckWarehouse(directory_.path());
    Restart();
    return report;
  }
};

TEST_F(RestorePointTest, ACloneHasEveryKindOfObjectAndGoesItsOwnWay) {
  Load("big", 1);
  ASSERT_EQ(Sql(R"(
    DELETE FROM big WHERE a <= 10;
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE FUNCTION twice(int) RETURNS int RETURN $1 * 2;
    CREATE TABLE parent (id serial PRIMARY KEY, mood mood DEFAULT 'high');
    CREATE TABLE child (id int REFERENCES parent CHECK (id < 9));
    INSERT INTO parent (mood) VALUES ('low'), ('low');
    CREATE VIEW report AS SELECT twice(id), mood FROM parent;
    COMMENT ON TABLE parent IS 'kept';
    COMMENT ON DATABASE postgres IS 'not kept';
    CREATE TEMP TABLE scratch AS TABLE big)"),
            "SELECT 990");
  const ptrdiff_t files = StoredFiles();
  ASSERT_EQ(Sql("CREATE DATABASE copy AS COPY OF postgres"), "CREATE DATABASE");
  EXPECT_EQ(StoredFiles(), files);
  EXPECT_EQ(In("copy", "SELECT count(*) FROM pg_class WHERE relname = 'scratch'"), "0");
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_shdescription WHERE description = 'not kept'"), "1");

  Sql("DELETE FROM big WHERE a > 500; ALTER TABLE big ADD c int DEFAULT 1; DROP VIEW report");
  In("copy", "DELETE FROM big WHERE a <= 100; ALTER TABLE big ADD c text DEFAULT 'x'");
  for (int round = 0; round < 2; ++round, Restart()) {
    EXPECT_EQ(Sql("SELECT min(a), max(a), max(c) FROM big"), "11,500,1");
    EXPECT_EQ(In("copy", "SELECT min(a), max(a), max(c) FROM big"), "101,1000,x");
    EXPECT_EQ(
        In("copy", "SELECT max(twice), min(mood), obj_description('parent'::regclass) FROM report"),
        "4,low,kept");
    EXPECT_EQ(In("copy", "INSERT INTO child VALUES (5)"), "23503");
    EXPECT_EQ(In("copy", "SELECT nextval('parent_id_seq')"), std::to_string(3 + round));
  }
  EXPECT_EQ(Sql("SELECT nextval('parent_id_seq')"), "3");
  EXPECT_THAT(Check().problems, IsEmpty());
}

TEST_F(RestorePointTest, AFileGoesWithItsLastHolder) {
  Load("big", 1);
  Sql("CREATE RESTORE POINT loaded");
  Sql("CREATE DATABASE copy TEMPLATE postgres");
  Sql("TRUNCATE big");
  Restart();
  EXPECT_EQ(StoredFiles(), 1);
  EXPECT_EQ(Sql("SELECT rows, bytes > 0, exclusive_bytes FROM sys.restore_points"), "1000,t,0");
  Sql("DROP DATABASE copy");
  Restart();
  EXPECT_EQ(Sql("SELECT bytes = exclusive_bytes FROM sys.restore_points"), "t");
  Sql("CREATE DATABASE back FROM RESTORE POINT loaded");
  EXPECT_EQ(Sql("DROP RESTORE POINT loaded"), "DROP RESTORE POINT");
  EXPECT_EQ(In("back", "SELECT count(*) FROM big"), "1000");
  In("back", "DROP TABLE big");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(RestorePointTest, EachCopyMergesSharedFilesByItself) {
  for (int first = 1; first < 3000; first += 1000) Load("big", first);
  Sql("INSERT INTO big VALUES (0, 'small')");
  Sql("CREATE DATABASE copy TEMPLATE postgres");
  Client deleter(*warehouse_, {{"user", "postgres"}, {"database", "copy"}});
  // Its rows must follow the merge of its own table, and not the later one of the original.
  EXPECT_EQ(deleter.Run("BEGIN; DELETE FROM big WHERE a % 2 = 0"), "DELETE 1501");
  EXPECT_EQ(Sql("DELETE FROM big WHERE a % 3 = 0"), "DELETE 1001");
  EXPECT_EQ(In("copy", "VACUUM big"), "VACUUM");
  EXPECT_EQ(Sql("VACUUM big"), "VACUUM");
  EXPECT_EQ(deleter.Run("COMMIT"), "COMMIT");
  EXPECT_EQ(deleter.Run("SELECT count(*), min(a % 2) FROM big"), "1500,1");
  EXPECT_EQ(Sql("SELECT count(*), min(a % 3) FROM big"), "2000,1");
  EXPECT_EQ(StoredFiles(), 2);
}

TEST_F(RestorePointTest, ItHoldsWhatWasCommittedAndWaitsForNobody) {
  Sql("INSERT INTO t VALUES (1)");
  {
    Client writer(*warehouse_);
    writer.Run("BEGIN; LOCK t; INSERT INTO t VALUES (2)");
    EXPECT_EQ(Sql("CREATE RESTORE POINT \"Before\" FOR DATABASE postgres"), "CREATE RESTORE POINT");
    EXPECT_EQ(Sql("CREATE DATABASE copy FROM RESTORE POINT 'Before'"), "CREATE DATABASE");
    EXPECT_EQ(In("copy", "INSERT INTO t VALUES (3); SELECT sum(a) FROM t"), "4");
    writer.Run("COMMIT");
  }
  EXPECT_EQ(Sql("SELECT sum(a) FROM t"), "3");
}

TEST_F(RestorePointTest, MistakesAreRefused) {
  Sql("CREATE RESTORE POINT p");
  EXPECT_EQ(Sql("CREATE RESTORE POINT p"), "42710");
  EXPECT_EQ(Sql("CREATE RESTORE POINT IF NOT EXISTS p"), "CREATE RESTORE POINT");
  EXPECT_EQ(Sql("CREATE RESTORE POINT q FOR DATABASE nowhere"), "3D000");
  EXPECT_EQ(Sql("SELECT 1; CREATE RESTORE POINT q"), "25001");
  EXPECT_EQ(Sql("DROP RESTORE POINT q"), "42704");
  EXPECT_EQ(Sql("DROP RESTORE POINT IF EXISTS q"), "DROP RESTORE POINT");
  EXPECT_EQ(Sql("CREATE DATABASE d FROM RESTORE POINT q"), "42704");
  EXPECT_EQ(Sql("CREATE DATABASE d TEMPLATE nowhere"), "3D000");
  EXPECT_EQ(Sql("CREATE DATABASE d FROM RESTORE POINT p TEMPLATE postgres"), "42601");
  EXPECT_EQ(Sql("CREATE DATABASE postgres FROM RESTORE POINT p"), "42P04");
  EXPECT_EQ(Sql("CREATE DATABASE d AS COPY OF postgres COLLATE Latin1_General_CI_AS"), "22023");
  EXPECT_EQ(Sql("BACKUP READ catalog FROM 0"), "55000");
  Sql("BACKUP START");
  EXPECT_EQ(Sql("BACKUP READ \"../metastore.db\" FROM 0"), "58P01");
}

TEST_F(RestorePointTest, OnlyTheOwnerOfADatabaseMayCopyIt) {
  Sql("CREATE ROLE maker LOGIN CREATEDB; CREATE ROLE keeper LOGIN REPLICATION");
  Sql("CREATE RESTORE POINT theirs");
  for (const char* sql :
       {"CREATE RESTORE POINT p", "DROP RESTORE POINT theirs",
        "CREATE DATABASE d TEMPLATE postgres", "CREATE DATABASE d FROM RESTORE POINT theirs",
        "BACKUP START", "BACKUP READ catalog FROM 0"}) {
    EXPECT_EQ(In("postgres", sql, "maker"), "42501") << sql;
  }
  EXPECT_THAT(In("postgres", "BACKUP START", "keeper"), testing::StartsWith("\\x"));
  EXPECT_EQ(In("postgres", "CREATE DATABASE own FROM SAMPLE", "maker"), "CREATE DATABASE");
  EXPECT_EQ(In("own", "CREATE RESTORE POINT mine", "maker"), "CREATE RESTORE POINT");
  EXPECT_EQ(In("own", "SELECT name FROM sys.restore_points", "maker"), "mine");
  EXPECT_EQ(In("own", "CREATE DATABASE again FROM RESTORE POINT mine", "maker"), "CREATE DATABASE");
  EXPECT_EQ(In("again", "SELECT count(*) FROM sales", "maker"), "1000000");
}

TEST_F(RestorePointTest, PrivilegesComeBackAndADroppedRoleHasAStandIn) {
  Sql(R"(CREATE ROLE gone; CREATE ROLE reader LOGIN; CREATE ROLE outsider LOGIN;
         ALTER TABLE big OWNER TO gone; GRANT SELECT ON big TO reader;
         REVOKE CONNECT ON DATABASE postgres FROM PUBLIC; GRANT CONNECT ON DATABASE postgres TO reader)");
  Sql("CREATE RESTORE POINT p");
  ASSERT_EQ(Sql("DROP TABLE big; DROP ROLE gone"), "DROP ROLE");
  ASSERT_EQ(Sql("CREATE DATABASE back FROM RESTORE POINT p"), "CREATE DATABASE");
  EXPECT_THAT(client_->notices, Contains(HasSubstr("created role \"dropped_")));
  Restart();
  EXPECT_EQ(In("back", "SELECT count(*) FROM big", "reader"), "0");
  EXPECT_EQ(In("back", "SELECT count(*) FROM t", "reader"), "42501");
  EXPECT_EQ(StateOf([&] { In("back", "SELECT", "outsider"); }), "42501");
  EXPECT_EQ(In("back", R"(SELECT rolcanlogin FROM pg_roles r JOIN pg_class ON relowner = r.oid
                          WHERE relname = 'big')"),
            "f");
}

TEST_F(RestorePointTest, ADroppedDatabaseComesBackFromItsFinalPoint) {
  warehouse_->ScheduleRestorePoints(std::chrono::hours(8), std::chrono::hours(24));
  Load("big", 1);
  Sql("CREATE DATABASE shop TEMPLATE postgres");
  Sql("CREATE DATABASE empty");
  Sql("DROP TABLE big");
  Sql("DROP DATABASE shop");
  Sql("DROP DATABASE empty");
  EXPECT_EQ(Sql("SELECT database_name, kind, expires_at - created_at FROM sys.restore_points"),
            "shop,final,1 day");
  Restart();
  const std::string point = Sql("SELECT name FROM sys.pdw_loader_backup_runs");
  EXPECT_EQ(Sql("CREATE DATABASE shop FROM RESTORE POINT " + point), "CREATE DATABASE");
  EXPECT_EQ(In("shop", "SELECT count(*) FROM big"), "1000");
}

TEST_F(RestorePointTest, TheCheckReadsWhatOnlyARestorePointHolds) {
  Load("big", 1);
  Sql("CREATE RESTORE POINT p");
  EXPECT_EQ(Check().files, 1);
  Sql("DROP TABLE big");
  store_->Remove(store_->List().at(0));
  EXPECT_THAT(Check().problems,
              ElementsAre(HasSubstr("restore point \"p\", table postgres.public.big")));
}

TEST_F(RestorePointTest, ABackupKeepsItsFilesThroughMergesAndDrops) {
  Load("big", 1);
  Load("big", 1001);
  const std::vector<std::string> files = store_->List();
  Client backup(*warehouse_);
  backup.Run("BACKUP START");
  Sql("VACUUM big");
  Sql("DROP TABLE big");
  EXPECT_THAT(store_->List(), testing::UnorderedElementsAreArray(files));
  EXPECT_EQ(backup.Run(fmt::format("BACKUP READ \"{}\" FROM 999999999", files[0])), "\\x");
  backup.Run("BACKUP STOP");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(RestorePointTest, TheScheduleTakesPointsAndDropsThemButNotNamedOnes) {
  Sql("CREATE RESTORE POINT named");
  Sql("CREATE DATABASE empty");
  client_.reset();
  warehouse_.reset();
  const auto points_after = [&](std::initializer_list<int> hours) {
    MemoryAccount memory(SIZE_MAX);
    CatalogStore store(directory_.path(), SystemRelations(), {}, memory);
    store.restore_policy = RestorePolicy{std::chrono::hours(8), std::chrono::hours(20)};
    commands::RestoreSchedule schedule(store);
    for (const int hour : hours) schedule.Run(hour * kMicrosPerHour);
    std::vector<std::string> names;
    store.Snapshot()->restore_points.ForEach(
        [&](const auto& point) { names.push_back(point->name); });
    return names;
  };
  EXPECT_THAT(points_after({0}), ElementsAre("named"));
  EXPECT_THAT(points_after({0, 1, 8}), ElementsAre("named", "postgres_20000101_010000"));
  EXPECT_THAT(points_after({9}),
              ElementsAre("named", "postgres_20000101_010000", "postgres_20000101_090000"));
  EXPECT_THAT(points_after({22}),
              ElementsAre("named", "postgres_20000101_090000", "postgres_20000101_220000"));
  EXPECT_THAT(points_after({24 * 365 * 100}), ElementsAre("named", "postgres_20991207_000000"));
}

}  // namespace
}  // namespace threescore
