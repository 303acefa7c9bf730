// A database whose default collation is one of SQL Server's.
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

class DatabaseCollationTest : public SessionTest {
 protected:
  DatabaseCollationTest() {
    EXPECT_EQ(Sql("CREATE DATABASE dw COLLATE SQL_Latin1_General_CP1_CI_AS"), "CREATE DATABASE");
    Restart();
    client_.emplace(*warehouse_, NamedValues{{"user", "postgres"}, {"database", "dw"}});
  }
};

TEST_F(DatabaseCollationTest, StringsOfNoColumnHaveIt) {
  for (const char* truth : {"'a' = 'A'",
                            "'a' IN ('b', 'A')",
                            "'abc' LIKE 'A%'",
                            "'a' < 'B'",
                            "'a'::varchar = 'A'::text",
                            "'a' + 'b' = 'AB'",
                            "'a' || 1 = 'A1'",
                            "to_char(date '2020-01-01', 'Mon') = 'JAN'",
                            "replace('aA', 'a', 'b') = 'bb' COLLATE \"C\"",
                            "'a' = ANY ('{A}')",
                            "ARRAY['a'] = ARRAY['A']",
                            "CASE 'a' WHEN 'A' THEN true END",
                            "greatest('a', 'B') = 'B'",
                            "nullif('a', 'A') IS NULL",
                            "'a' <> 'A' COLLATE \"C\"",
                            "'a' = 'A' COLLATE DATABASE_DEFAULT",
                            "'a' IN (SELECT 'A')",
                            "(SELECT count(DISTINCT v) FROM (VALUES ('a'), ('A')) t (v)) = 1",
                            "(SELECT count(*) FROM (SELECT 'a' UNION SELECT 'A') t) = 1",
                            "(SELECT count(DISTINCT v) FROM unnest(ARRAY['a', 'A']) v) = 1",
                            "(SELECT count(DISTINCT v) FROM string_to_table('a,A', ',') v) = 1",
                            "'{\"k\": \"a\"}'::jsonb ->> 'k' = 'A'",
                            "'a' BETWEEN 'A' AND 'B'",
                            "'a' IS NOT DISTINCT FROM 'A'"}) {
    EXPECT_EQ(Sql(fmt::format("SELECT {}", truth)), "t") << truth;
  }
  EXPECT_EQ(Sql("PREPARE p (text, text) AS SELECT $1 = $2; EXECUTE p ('a', 'A')"), "t");
  EXPECT_EQ(Sql("PREPARE q AS SELECT $1 = $2; EXECUTE q ('a', 'A')"), "t");
}

TEST_F(DatabaseCollationTest, NewColumnsGetItUnlessTheyNameAnother) {
  ASSERT_EQ(Sql(R"(
    CREATE DOMAIN word AS text; CREATE TYPE pair AS (a text);
    CREATE TABLE u (k text PRIMARY KEY, c text COLLATE "C", w word, p pair, l text[], n int)
      WITH (DISTRIBUTION = HASH (k));
    INSERT INTO u VALUES ('a', 'a', 'a', '(a)', '{a}', 1);
    ALTER TABLE u ADD added varchar(3) DEFAULT 'a', ALTER n TYPE text USING 'a';
    CREATE TABLE made WITH (DISTRIBUTION = HASH (v)) AS SELECT 'a' AS v UNION ALL SELECT 'A')"),
            "SELECT 2");
  EXPECT_EQ(
      Sql(R"(SELECT k = 'A', c = 'A', c = 'A'::text, w = 'A', (p).a = 'A', 'A' = ANY (l), n = 'A',
                   added = 'A' FROM u)"),
      "t,f,f,t,t,t,t,t");
  EXPECT_EQ(Sql("INSERT INTO u (k) VALUES ('A')"), "23505");
  EXPECT_EQ(Sql("SELECT count(*) FROM made JOIN u ON v = k GROUP BY v"), "2");
  EXPECT_EQ(
      Sql("CREATE FUNCTION same(a text, b text) RETURNS bool RETURN a = b; SELECT same('a', 'A')"),
      "t");
}

TEST_F(DatabaseCollationTest, SysFollowsItButNotPostgresCatalogs) {
  Sql(R"(CREATE TABLE "U" (); CREATE TABLE u ())");
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_class WHERE relname = 'u'"), "1");
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_class WHERE relname::text = lower('U')"), "1");
  EXPECT_EQ(Sql("SELECT count(*) FROM information_schema.tables WHERE table_name LIKE 'u'"), "1");
  EXPECT_EQ(Sql("SELECT count(*) FROM sys.tables WHERE name = 'u'"), "2");
  EXPECT_THAT(Sql("CREATE VIEW v AS SELECT name FROM sys.tables; SELECT pg_get_viewdef('v')"),
              testing::HasSubstr("SELECT tables.name\n"));
}

TEST_F(DatabaseCollationTest, ItOutlastsARenameAndACopy) {
  Sql("CREATE DATABASE copy TEMPLATE dw");
  EXPECT_EQ(Sql("ALTER DATABASE copy RENAME TO renamed"), "ALTER DATABASE");
  Restart();
  EXPECT_EQ(Sql("SELECT 'a' = 'A', datcollate FROM pg_database WHERE datname = 'renamed'"),
            "f,sql_latin1_general_cp1_ci_as");
}

}  // namespace
}  // namespace threescore
