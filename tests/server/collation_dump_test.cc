// SQL Server's collations and T-SQL's functions come back from pg_dump's script.
#include <gmock/gmock.h>

#include "tests/server/program.h"

namespace threescore {
namespace {

TEST(CollationDump, ColumnsKeepTheirsAndWithCreateSoDoesTheDatabase) {
  const TemporaryDirectory directory;
  const Server server(DataFlag(directory));
  server.Psql("CREATE DATABASE dw COLLATE Latin1_General_CI_AS; CREATE DATABASE plain;");
  server.Psql(R"(
    CREATE TABLE [login] (name nvarchar(9), active bit) WITH (DISTRIBUTION = HASH (name));
    INSERT INTO login VALUES ('Ann', 1), ('bob', 0);
    CREATE VIEW ann AS SELECT TOP 1 ISNULL(name, '') + '!' FROM login WHERE name = 'ANN';)",
              "dw");
  const std::string dump = "pg_dump '" + server.Address() + " dbname=dw'";
  const std::string probe = "SELECT *, 'a' = 'A' FROM ann";
  server.Psql(RunShell(dump).output, "plain");
  EXPECT_EQ(server.Psql(probe, "plain"), "Ann!|f\n");
  const std::string script = RunShell(dump + " --create").output;
  EXPECT_THAT(server.Psql("DROP DATABASE dw"), testing::HasSubstr("DROP DATABASE"));
  server.Psql(script);
  EXPECT_EQ(server.Psql(probe, "dw"), "Ann!|t\n");
}

}  // namespace
}  // namespace threescore
