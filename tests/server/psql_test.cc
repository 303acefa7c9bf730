// What a person at psql sees.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/server/program.h"

namespace threescore {
namespace {

// Each test has a database of its own.
class Psql : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(Run("CREATE DATABASE psql", "postgres"), "CREATE DATABASE\n"); }
  void TearDown() override {
    EXPECT_EQ(Run("SET client_min_messages = warning; DROP DATABASE psql", "postgres"),
              "SET\nDROP DATABASE\n");
  }

  static std::string Run(const std::string& script, const std::string& database = "psql") {
    return SharedServer().Psql(script, database);
  }
};

TEST_F(Psql, ListsDatabasesAndTables) {
  EXPECT_THAT(Run("\\l"), testing::HasSubstr("\npsql|postgres|UTF8|C.UTF-8|C.UTF-8||libc|\n"));
  Run("CREATE SCHEMA s; CREATE TABLE s.far (n int); CREATE TABLE near (n int);"
      "CREATE VIEW v AS SELECT 1");
  EXPECT_EQ(Run("\\dt"), "public|near|table|postgres\n");
  EXPECT_EQ(Run("\\dt s.*"), "s|far|table|postgres\n");
}

TEST_F(Psql, RunsSynapseStatementsAsTyped) {
  for (const std::string distribution : {"HASH (RideID)", "ROUND_ROBIN", "REPLICATE"}) {
    EXPECT_EQ(Run("CREATE TABLE [dbo] .FactRide (RideID INT NOT NULL, Dock VARCHAR (40) NOT NULL, "
                  "Fare DECIMAL (7,2)) WITH (CLUSTERED COLUMNSTORE INDEX, DISTRIBUTION = " +
                  distribution + ")"),
              "CREATE TABLE\n");
    EXPECT_EQ(Run("INSERT INTO dbo.FactRide VALUES (1, 'Pier', 2.5); SELECT * FROM factride"),
              "INSERT 0 1\n1|Pier|2.50\n");
    EXPECT_EQ(std::ranges::count(Run("DBCC PDW_SHOWSPACEUSED('dbo.FactRide')"), '\n'), 60);
    EXPECT_EQ(Run("DROP TABLE [FactRide]"), "DROP TABLE\n");
  }
}

TEST_F(Psql, CopiesFilesInAndOut) {
  const TemporaryDirectory directory;
  const std::string csv = "n,word\n1,\"a,\"\"b\"\"\"\n2,\n3,\"\"\n";
  directory.Write("good.csv", csv);
  directory.Write("bad.csv", csv + "four,d\n");
  const std::string start = "\\cd " + directory.path().string() + "\n";
  Run("CREATE TABLE t (n int, word text)");
  EXPECT_EQ(Run(start + "\\copy t FROM bad.csv CSV HEADER"),
            "ERROR:  invalid input syntax for type integer: \"four\"\n"
            "CONTEXT:  COPY t, line 5, column n: \"four\"\n");
  EXPECT_EQ(Run(start + "\\copy t FROM good.csv CSV HEADER"), "COPY 3\n");
  EXPECT_EQ(Run("COPY (SELECT * FROM t ORDER BY n) TO STDOUT CSV HEADER"), csv);
  EXPECT_EQ(Run("COPY t FROM STDIN;\n4\td\n\\.\nSELECT count(*) FROM t"), "COPY 1\n4\n");
}

TEST_F(Psql, PointsAtAMistake) {
  EXPECT_EQ(Run("SELECT '\u00e9', nope"),
            "ERROR:  column \"nope\" does not exist\n"
            "LINE 1: SELECT '\u00e9', nope\n"
            "                    ^\n");
}

}  // namespace
}  // namespace threescore
