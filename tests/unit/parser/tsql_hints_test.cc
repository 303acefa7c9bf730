#include <gmock/gmock.h>

#include "engine/parser/parser.h"

namespace threescore {
namespace {

std::string HintFor(std::string_view sql) try {
  Parse(sql);
  return "it was parsed";
} catch (const SqlError& error) {
  return error.hint();
}

TEST(TsqlHints, ASyntaxErrorSaysWhatToWrite) {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT 1; CREATE TABLE t (a int)\nGO", "semicolon"},
      {"DROP TABLE a\nDROP TABLE b", "end the one before it"},
      {"SELECT a AS 'the a' FROM t", "double quotes"},
      {"USE dw", "\\connect"},
      {"DECLARE @n int = 1", "no variables"},
      {"SET @n = 1", "no variables"},
      {"BEGIN TRAN", "Write BEGIN"},
      {"SET NOCOUNT ON", "Leave it out"},
      {"DELETE t WHERE a = 1", "DELETE FROM"},
      {"DELETE TOP (5) FROM t", "LIMIT"},
      {"DELETE FROM dbo.t FROM u WHERE a = b", "USING"},
      {"CREATE TABLE t (a int PRIMARY KEY CLUSTERED)", "CLUSTERED INDEX"},
      {"ALTER DATABASE dw SET AUTO_CREATE_STATISTICS ON", "gathers statistics"},
      {"INSERT t VALUES (1)", "INSERT INTO"},
      {"SELECT * FROM [t] CROSS APPLY f(a)", "CROSS JOIN LATERAL"},
      {"SELECT * FROM t OUTER APPLY f(a)", "LEFT JOIN LATERAL"},
      {"SELECT * FROM t PIVOT (sum(a) FOR b IN ([x])) p", "FILTER"},
      {"SELECT CONVERT(varchar(10), d, 120) FROM t", "to_char"},
      {"SELECT TRY_CAST(t.a AS int) FROM t", "CASE WHEN"},
      {"SELECT * FROM t WITH (TABLOCK)", "table hint"},
      {"SELECT * FROM dw..t", "one database"},
      {"SELECT * FROM ##t", "global temporary"},
      {"SELECT TOP 5 PERCENT * FROM t", "LIMIT"},
      {"IF 1 = 1 PRINT 'yes'", "\\echo"},
      {"CREATE PROCEDURE dbo.load AS BEGIN SELECT 1 END", "CREATE FUNCTION"},
      {"SELECT 1\n go\nSELECT 2", "semicolon"},
  };
  for (const auto& [sql, advice] : cases)
    EXPECT_THAT(HintFor(sql), testing::HasSubstr(advice)) << sql;
}

TEST(TsqlHints, OtherMistakesGetNone) {
  for (const char* sql : {"SELECT FROM FROM", "DELETE FROM", "INSERT INTO (", "MERGE INTO", "IF",
                          "SELECT go FROM FROM"}) {
    EXPECT_EQ(HintFor(sql), "") << sql;
  }
}

}  // namespace
}  // namespace threescore
