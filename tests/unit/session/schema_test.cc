// ALTER, sequences and temporary tables, between sessions and across restarts.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

class SchemaTest : public SessionTest {
 protected:
  // Answers `sql` from what is on disk now, as after a crash.
  std::string AfterCrash(std::string_view sql) const {
    const TemporaryDirectory copy;
    std::filesystem::copy(directory_.path(), copy.path(), std::filesystem::copy_options::recursive);
    Warehouse warehouse(WarehouseOptions{.data_directory = copy.path(), .threads = 1});
    return Client(warehouse).Run(sql);
  }
};

TEST_F(SchemaTest, DefinitionsSurviveARestart) {
  ASSERT_EQ(Sql("INSERT INTO t VALUES (1); ALTER TABLE t ADD gone int DEFAULT 9;"
                "COMMENT ON COLUMN t.gone IS 'x'; ALTER TABLE t DROP gone;"
                "ALTER TABLE t ADD id serial CHECK (id < 3), ALTER a TYPE text;"
                "CREATE VIEW v AS SELECT a FROM t; ALTER TABLE t RENAME a TO b;"
                "CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s; ALTER SCHEMA s RENAME TO r;"
                "COMMENT ON TABLE r.t IS 'facts'"),
            "COMMENT");
  Restart();
  EXPECT_EQ(Sql("ALTER TABLE r.t ADD c int; INSERT INTO r.t VALUES ('x'); TABLE r.t ORDER BY id"),
            "1,1,;x,2,");
  EXPECT_EQ(Sql("INSERT INTO r.t VALUES ('y')"), "23514");
  EXPECT_EQ(Sql("ALTER TABLE r.t DROP b"), "2BP01");
  EXPECT_EQ(Sql("DROP SEQUENCE r.t_id_seq"), "2BP01");
  EXPECT_EQ(Sql("SELECT description FROM pg_description WHERE objoid >= 16384"), "facts");
}

TEST_F(SchemaTest, ReadersSeeASwapWholeOrNotAtAll) {
  Client reader(*warehouse_);
  Sql("INSERT INTO t VALUES (1)");
  ASSERT_EQ(Sql("BEGIN; CREATE TABLE fresh AS SELECT 2 AS a; ALTER TABLE t RENAME TO old"),
            "ALTER TABLE");
  EXPECT_EQ(reader.Run("TABLE t"), "1");
  Sql("ALTER TABLE fresh RENAME TO t; DROP TABLE old");
  std::future<std::string> insert = reader.Launch("INSERT INTO t VALUES (3)");
  EXPECT_TRUE(IsWaiting(insert));
  Sql("COMMIT");
  EXPECT_EQ(insert.get(), "INSERT 0 1");
  EXPECT_EQ(reader.Run("TABLE t ORDER BY a"), "2;3");
}

TEST_F(SchemaTest, AConstraintWaitsForTheRowsOfOthers) {
  Client other(*warehouse_);
  Sql("BEGIN; INSERT INTO t VALUES (-1)");
  std::future<std::string> alter = other.Launch("ALTER TABLE t ADD CHECK (a > 0)");
  EXPECT_TRUE(IsWaiting(alter));
  Sql("COMMIT");
  EXPECT_EQ(alter.get(), "23514");
}

TEST_F(SchemaTest, AnOldSnapshotCannotSlipPastAnAlteration) {
  const std::pair<const char*, const char*> races[] = {
      {"ALTER TABLE t ADD CHECK (a > 0)", "INSERT INTO t VALUES (-1)"},
      {"INSERT INTO t VALUES (9)", "ALTER TABLE t ADD CHECK (a < 9)"},
      {"INSERT INTO t VALUES (1), (2)", "ALTER TABLE t ALTER a TYPE bigint"},
      {"DELETE FROM t WHERE a = 1", "ALTER TABLE t ALTER a TYPE bigint"},
      {"ALTER TABLE t ALTER a TYPE bigint", "CREATE VIEW v AS TABLE t"},
      {"CREATE VIEW v AS TABLE t", "ALTER TABLE t DROP a"}};
  Client other(*warehouse_);
  for (const auto& [first, second] : races) {
    Sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    ASSERT_EQ(other.Run(fmt::format("{}; SELECT 1", first)), "1");
    EXPECT_EQ(Sql(second), "40001") << second;
    Sql("ROLLBACK");
  }
}

TEST_F(SchemaTest, TheSecondToTakeANameWaitsForTheFirst) {
  const std::array<const char*, 4> races[] = {
      {"CREATE TABLE u ()", "CREATE TABLE u ()", "ROLLBACK", "CREATE TABLE"},
      {"CREATE TABLE w ()", "CREATE VIEW w AS TABLE t", "COMMIT", "42P07"},
      {"CREATE TABLE x (a serial)", "CREATE TABLE IF NOT EXISTS x (a serial)", "COMMIT",
       "CREATE TABLE"},
      {"ALTER TABLE u RENAME TO y", "CREATE SEQUENCE IF NOT EXISTS y", "COMMIT", "CREATE SEQUENCE"},
      {"CREATE SCHEMA s", "CREATE SCHEMA IF NOT EXISTS s", "COMMIT", "CREATE SCHEMA"},
      {"CREATE VIEW v AS TABLE t", "CREATE OR REPLACE VIEW v AS TABLE t", "COMMIT", "CREATE VIEW"},
      {"DROP VIEW v", "CREATE OR REPLACE VIEW v AS TABLE t", "COMMIT", "CREATE VIEW"}};
  Client other(*warehouse_);
  for (const auto& [first, second, end, outcome] : races) {
    Sql(fmt::format("BEGIN; {}", first));
    std::future<std::string> answer = other.Launch(second);
    EXPECT_TRUE(IsWaiting(answer)) << second;
    EXPECT_EQ(Sql(end), end);
    EXPECT_EQ(answer.get(), outcome) << second;
  }
}

TEST_F(SchemaTest, AnAddedDefaultRewritesNoFile) {
  Sql("INSERT INTO t SELECT generate_series(1, 1000)");
  const std::string bytes = Sql("SELECT pg_table_size('t')");
  Sql("ALTER TABLE t ADD b text NOT NULL DEFAULT 'old'; ALTER TABLE t ALTER b DROP DEFAULT");
  Restart();
  EXPECT_EQ(Sql("SELECT count(*), pg_table_size('t') FROM t WHERE b = 'old'"), "1000," + bytes);
}

TEST_F(SchemaTest, AnAlteredSequenceGoesOnFromWhatOthersDrewMeanwhile) {
  Sql("CREATE SEQUENCE s; CREATE SEQUENCE unused");
  Sql("BEGIN; ALTER SEQUENCE s INCREMENT 1000; ALTER SEQUENCE unused START 5");
  EXPECT_EQ(Client(*warehouse_).Run("SELECT nextval('s'), nextval('s')"), "1,2");
  EXPECT_EQ(Sql("COMMIT; SELECT nextval('s')"), "1002");
  EXPECT_EQ(AfterCrash("SELECT nextval('s') > 1002, nextval('unused')"), "t,1");
  Sql("ALTER SEQUENCE s RESTART 7");
  EXPECT_EQ(AfterCrash("SELECT nextval('s')"), "7");
}

TEST_F(SchemaTest, ASequenceNeverRepeatsAValue) {
  Sql("CREATE SEQUENCE s");
  Client other(*warehouse_);
  const std::string load = "INSERT INTO t SELECT nextval('s') FROM generate_series(1, 20000)";
  std::future<std::string> second = other.Launch(load);
  Sql(load);
  second.get();
  EXPECT_EQ(Sql("SELECT count(DISTINCT a), max(a) FROM t"), "40000,40000");
  EXPECT_EQ(AfterCrash("SELECT nextval('s') > 40000"), "t");
}

TEST_F(SchemaTest, CopyNumbersRowsInTheOrderOfItsInput) {
  std::string lines;
  for (int i = 1; i <= 500'000; ++i) lines += fmt::format("{}\n", i);
  Sql("ALTER TABLE t ADD id serial");
  EXPECT_EQ(Sql("COPY t (a) FROM STDIN", lines), "COPY 500000");
  EXPECT_EQ(Sql("SELECT count(*) FROM t WHERE a <> id"), "0");
}

TEST_F(SchemaTest, TemporaryTablesArePrivateAndDoNotLast) {
  constexpr std::string_view kCount = "SELECT count(*) FROM pg_class WHERE relpersistence = 't'";
  {
    Client other(*warehouse_);
    const std::string schema =
        other.Run("CREATE TEMP TABLE t AS SELECT 1; SELECT (current_schemas(true))[1]");
    EXPECT_EQ(Sql("SELECT count(*) FROM t"), "0");
    EXPECT_EQ(Sql(fmt::format("TABLE {}.t", schema)), "0A000");
    EXPECT_EQ(Sql(kCount), "1");
    EXPECT_EQ(AfterCrash(kCount), "0");
    EXPECT_EQ(StoredFiles(), 1);
    other.Run("BEGIN; INSERT INTO t VALUES (2)");
  }
  EXPECT_EQ(Sql(kCount), "0");
  EXPECT_EQ(StoredFiles(), 0);
}

}  // namespace
}  // namespace threescore
