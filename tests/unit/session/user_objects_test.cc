// Users' types, functions, collations and materialized views: what the SQL files cannot show.
#include "engine/types/binary_form.h"
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using UserObjectsTest = SessionTest;

TEST_F(UserObjectsTest, SurviveARestart) {
  ASSERT_EQ(Sql(R"(
    CREATE TYPE size AS ENUM ('small', 'large');
    CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE FUNCTION is_even(n int) RETURNS boolean RETURN n % 2 = 0;
    CREATE DOMAIN even AS int DEFAULT 4 CHECK (is_even(VALUE));
    CREATE TABLE item (s size, name text COLLATE folded, n even) WITH (DISTRIBUTION = HASH (s));
    CREATE TYPE younger AS (s size);
    ALTER TABLE item ADD COLUMN part younger;
    INSERT INTO item VALUES ('large', 'Ann', 2, ROW('small'));
    CREATE FUNCTION items() RETURNS bigint BEGIN ATOMIC SELECT count(s) FROM item; END;
    CREATE MATERIALIZED VIEW counted AS SELECT items();
    CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA;
    ALTER TYPE size ADD VALUE 'medium' BEFORE 'large';
    ALTER TYPE size RENAME VALUE 'small' TO 'petite';
    ALTER TYPE younger RENAME ATTRIBUTE s TO fit;
    COMMENT ON TYPE size IS 'Of shirts')"),
            "COMMENT");
  Restart();
  EXPECT_EQ(Sql("INSERT INTO item (s) VALUES ('medium')"), "INSERT 0 1");
  EXPECT_EQ(Sql("INSERT INTO item (n) VALUES (3)"), "23514");
  EXPECT_EQ(Sql("SELECT s, name = 'ANN', n, (part).fit FROM item ORDER BY s"),
            "medium,,4,;large,t,2,petite");
  EXPECT_EQ(Sql("TABLE counted"), "1");
  EXPECT_EQ(Sql("REFRESH MATERIALIZED VIEW counted; TABLE counted"), "2");
  EXPECT_EQ(Sql("TABLE unfilled"), "55000");
  EXPECT_EQ(Sql("SELECT obj_description('size'::regtype, 'pg_type')"), "Of shirts");
  EXPECT_EQ(Sql("DROP FUNCTION items"), "2BP01");
  EXPECT_EQ(Sql("DROP TYPE size CASCADE"), "0A000");  // Stored rows have it as a field.
  EXPECT_EQ(Sql("DROP TYPE size, younger CASCADE"), "DROP TYPE");
  Restart();
  EXPECT_EQ(Sql("SELECT * FROM item ORDER BY n"), "Ann,2;,4");
  EXPECT_EQ(Sql("TABLE counted"), "42P01");
}

TEST_F(UserObjectsTest, ANewLabelDisturbsNoOtherTransaction) {
  Sql("CREATE TYPE size AS ENUM ('small', 'large'); CREATE TABLE item (s size)");
  Client other(*warehouse_);
  ASSERT_EQ(other.Run("BEGIN; INSERT INTO item VALUES ('large'); CREATE TABLE later (s size)"),
            "CREATE TABLE");
  ASSERT_EQ(Sql("ALTER TYPE size ADD VALUE 'tiny' BEFORE 'small'"), "ALTER TYPE");
  ASSERT_EQ(other.Run("COMMIT"), "COMMIT");
  EXPECT_EQ(Sql("INSERT INTO later VALUES ('tiny'); TABLE later UNION TABLE item ORDER BY 1"),
            "tiny;large");
}

TEST_F(UserObjectsTest, DroppingAndUsingConflict) {
  for (const bool drop_commits_first : {false, true}) {
    Sql("DROP TABLE IF EXISTS item; DROP TYPE IF EXISTS size; CREATE TYPE size AS ENUM ()");
    Client user(*warehouse_), dropper(*warehouse_);
    ASSERT_EQ(user.Run("BEGIN; CREATE TABLE item (s size)"), "CREATE TABLE");
    ASSERT_EQ(dropper.Run("BEGIN; DROP TYPE size"), "DROP TYPE");
    EXPECT_EQ((drop_commits_first ? dropper : user).Run("COMMIT"), "COMMIT");
    EXPECT_EQ((drop_commits_first ? user : dropper).Run("COMMIT"), "40001");
  }
}

TEST_F(UserObjectsTest, ANewRuleOfADomainWaitsForWriters) {
  Sql("CREATE DOMAIN amount AS int; CREATE TABLE sale (a amount)");
  Client writer(*warehouse_);
  ASSERT_EQ(writer.Run("BEGIN; INSERT INTO sale VALUES (-1)"), "INSERT 0 1");
  auto altered = client_->Launch("ALTER DOMAIN amount ADD CHECK (VALUE > 0)");
  EXPECT_TRUE(IsWaiting(altered));
  writer.Run("COMMIT");
  EXPECT_EQ(altered.get(), "23514");
}

TEST_F(UserObjectsTest, ReadersSeeTheOldRowsDuringARefresh) {
  Sql("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM t; INSERT INTO t VALUES (1)");
  Client reader(*warehouse_);
  ASSERT_EQ(Sql("BEGIN; REFRESH MATERIALIZED VIEW counted; TABLE counted"), "1");
  EXPECT_EQ(reader.Run("TABLE counted"), "0");
  Sql("COMMIT");
  EXPECT_EQ(reader.Run("TABLE counted"), "1");
}

TEST_F(UserObjectsTest, ParametersHaveTheTypesOfToday) {
  Sql("CREATE TYPE size AS ENUM ('large'); CREATE DOMAIN positive AS int CHECK (VALUE > 0)");
  client_->Prepare("p", "SELECT $1::size < 'large', $1, $2::positive", {});
  const std::vector<Oid> oids = client_->DescribeStatement("p").parameter_types;
  client_->Sync();
  EXPECT_EQ(Sql(fmt::format("SELECT {}::regtype, {}::regtype", oids[0], oids[1])), "size,positive");
  Sql("ALTER TYPE size ADD VALUE 'small' BEFORE 'large'");
  const auto run = [&](std::string_view number) {
    const std::vector<Parameter> parameters = {{"small"}, {number}};
    client_->Bind("", "p", parameters, {});
    return client_->Read(client_->Execute(""));
  };
  EXPECT_EQ(run("5"), "t,small,5");
  EXPECT_EQ(StateOf([&] { run("0"); }), "23514");
}

TEST_F(UserObjectsTest, ErrorsHintAtNamesAndPointIntoBodies) {
  const auto error_of = [&](std::string_view sql) {
    try {
      client_->StartQuery(sql);
      client_->NextResult();
    } catch (const SqlError& error) {
      client_->Sync();
      return fmt::format("{} {}", sql.substr(error.offset(), 5), error.hint());
    }
    return std::string();
  };
  EXPECT_EQ(error_of("SELECT lenght('a')"),
            R"(lengh Perhaps you meant to call the function "length".)");
  EXPECT_EQ(error_of("CREATE FUNCTION f(total int) RETURNS int LANGUAGE sql AS $$ SELECT totla $$"),
            R"(totla Perhaps you meant to reference the column "f.total".)");
}

// The bytes are those of PostgreSQL's send functions.
TEST(BinaryFormsTest, BitStringsAndAddresses) {
  const std::tuple<TypeId, std::string_view, std::string_view> kCases[] = {
      {TypeId::kVarbit, "101000001", "\\x00000009a080"},
      {TypeId::kInet, "10.1.2.3/8", "\\x020800040a010203"},
      {TypeId::kCidr, "ff::/16", "\\x0310011000ff0000000000000000000000000000"}};
  for (const auto& [type, text, hex] : kCases) {
    const Value bytes = ParseText(TypeId::kBytea, hex, {});
    std::string sent, printed;
    AppendBinary(type, ParseText(type, text, {}), sent);
    AppendText(type, ParseBinary(type, bytes.string()), {}, printed);
    EXPECT_EQ(sent, bytes.string());
    EXPECT_EQ(printed, text);
    EXPECT_THROW(ParseBinary(type, bytes.string().substr(0, 5)), SqlError);
  }
}

}  // namespace
}  // namespace threescore
