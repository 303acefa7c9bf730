// What one session's SQL cannot show of the system tables: others' changes, binary forms, and how
// many rows a scan makes.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using SystemTablesTest = SessionTest;
using testing::ContainsRegex;

constexpr std::string_view kNames =
    "SELECT relname FROM pg_class WHERE relnamespace = 2200 ORDER BY 1";

TEST_F(SystemTablesTest, TheCacheServesEachSnapshotItsOwnRows) {
  Client old(*warehouse_), writer(*warehouse_);
  old.Run("BEGIN ISOLATION LEVEL REPEATABLE READ");
  EXPECT_EQ(old.Run(kNames), "t");
  writer.Run("BEGIN; CREATE TABLE u (a int)");
  EXPECT_EQ(writer.Run(kNames), "t;u");
  EXPECT_EQ(Sql(kNames), "t");
  writer.Run("COMMIT");
  EXPECT_EQ(Sql(kNames), "t;u");
  EXPECT_EQ(old.Run(kNames), "t");
}

TEST_F(SystemTablesTest, TheCacheKeepsDatabasesApart) {
  Sql("CREATE DATABASE other");
  Client other(*warehouse_, {{"user", "postgres"}, {"database", "other"}});
  EXPECT_EQ(Sql(kNames), "t");
  EXPECT_EQ(other.Run(kNames), "");
}

TEST_F(SystemTablesTest, FiltersAndJoinsReachTheScan) {
  const auto scans = [&](std::string_view query) {
    Sql("CREATE TABLE empties_the_cache (a int); DROP TABLE empties_the_cache");
    return Sql(fmt::format("EXPLAIN (ANALYZE, COSTS OFF, FORMAT COMPACT) {}", query));
  };
  for (const char* filter : {"oid = 't'::regclass", "relname IN ('t', 'u')", "relname ~ '^(t)$'"}) {
    EXPECT_THAT(scans(fmt::format("SELECT relkind FROM pg_class WHERE {}", filter)),
                ContainsRegex(R"(SystemScan pg_class +\(actual rows=1\))"));
  }
  EXPECT_THAT(scans("SELECT attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid "
                    "WHERE relname = 't'"),
              ContainsRegex(R"(SystemScan pg_attribute +\(actual rows=3\))"));
}

TEST_F(SystemTablesTest, ANewConstraintGetsANameThatNoTableOfTheSchemaUses) {
  const std::string_view names = "SELECT conname FROM pg_constraint ORDER BY 1";
  Sql("CREATE TABLE u (a int CONSTRAINT t_a_check CHECK (a > 0)); ALTER TABLE t ADD CHECK (a > 0)");
  EXPECT_EQ(Sql(names), "t_a_check;t_a_check1");
  Restart();
  Sql("ALTER TABLE t DROP CONSTRAINT t_a_check1, ADD CHECK (a > 1)");
  EXPECT_EQ(Sql(names), "t_a_check;t_a_check1");
  Sql("DROP TABLE u; ALTER TABLE t ADD CHECK (a > 2)");
  EXPECT_EQ(Sql(names), "t_a_check;t_a_check1");
}

TEST_F(SystemTablesTest, ARegclassParameterIsReadAsANameOrAnOid) {
  client_->Prepare("", "SELECT $1::regclass::oid", {});
  EXPECT_EQ(client_->DescribeStatement("").parameter_types, std::vector<Oid>{2205});
  for (const Parameter& parameter :
       {Parameter{"pg_class", false}, Parameter{std::string_view("\0\0\x04\xeb", 4), true}}) {
    client_->Bind("", "", {&parameter, 1}, {});
    EXPECT_EQ(client_->Read(client_->Execute("")), "1259");
  }
}

}  // namespace
}  // namespace threescore
