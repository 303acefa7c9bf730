#include "engine/parser/secrets.h"

#include <gmock/gmock.h>

namespace threescore {
namespace {

TEST(HideSecrets, KeepsTheRestOfTheText) {
  EXPECT_EQ(HideSecrets("CREATE USER ann PASSWORD 'tulip' VALID UNTIL '2040-01-01'; SELECT 'a'"),
            "CREATE USER ann PASSWORD '********' VALID UNTIL '2040-01-01'; SELECT 'a'");
  EXPECT_EQ(HideSecrets("COPY INTO t FROM 'x' WITH (CREDENTIAL = (IDENTITY = 'a', SECRET = 'b'))"),
            "COPY INTO t FROM 'x' WITH (CREDENTIAL = (IDENTITY = 'a', SECRET = '********'))");
}

TEST(HideSecrets, LeavesOtherTextAlone) {
  for (const std::string text :
       {"", "SELECT 'tulip'", "SELECT password FROM account", "ALTER ROLE ann PASSWORD NULL",
        "SELECT rolpassword, 'x' FROM pg_authid", "SELECT 1 FROM account WHERE password = $1",
        "SELECT 'https://example.com:8443/path'", "ALTER ROLE ann PASSWORD"}) {
    EXPECT_EQ(HideSecrets(text), text);
  }
}

TEST(HideSecrets, FindsEverySpellingEvenInTextThatDoesNotParse) {
  for (const char* text : {
           "alter user ann encrypted password 'tulip'",
           "ALTER ROLE ann PASSWORD /* new */ E'tulip\\'tulip'",
           "ALTER ROLE ann PASSWORD U&'tulip'",
           "ALTER ROLE ann PASSWORD $x$tulip$x$",
           "ALTER ROLE ann PASSWORD 'a'\n'tulip'",
           "ALTER ROLE ann PASSWORD 'a''tulip'",
           "ALTER ROLE ann PASSWORD 'tulip",
           "ALTER ROLE ann PASSWORD 'it's a tulip'",
           "ALTER ROLE ann PASSWORD \"tulip\"",
           "ALTER ROLE ann PASSWORD tulip",
           "ALTER ROLE ann PASSWORD 7tulip",
           "ALTR ROLE ann PASSWORD = 'tulip' \xff",
           "ALTER ROLE \"ann PASSWORD 'tulip'",
           "CREATE LOGIN ann WITH PASSWORD = N'tulip'",
           "EXEC sp_anything @password = 'tulip'",
           "SET app.secret TO tulip",
           "SELECT set_config('app.secret', 'tulip', false)",
           "SELECT f(secret_key => 'tulip')",
           "SELECT 'host=h password=tulip'",
           "SELECT 'postgres://ann:tulip@h/db'",
           "COPY INTO t FROM 'https://h/f.csv?sv=1&sig=tulip'",
           "DO $$ BEGIN CREATE ROLE ann PASSWORD 'tulip'; END $$",
           "SELECT 1 -- ALTER ROLE ann PASSWORD 'tulip'",
           "/* ALTER ROLE ann PASSWORD 'tulip' */ SELECT 1",
       }) {
    EXPECT_THAT(HideSecrets(text), testing::Not(testing::HasSubstr("tulip"))) << text;
  }
}

}  // namespace
}  // namespace threescore
