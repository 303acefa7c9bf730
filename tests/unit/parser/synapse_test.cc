#include <rapidcheck.h>

#include "engine/parser/ast_design.h"
#include "tests/unit/parser/parsing.h"

namespace threescore {
namespace {

using namespace ast;
using testing::ElementsAre;
using testing::HasSubstr;

TableOptions OptionsOf(const std::string& options) {
  return *ParseOne<CreateTable>("CREATE TABLE t (a int) WITH (" + options + ")").options;
}

Distribution DistributionOf(const std::string& options) {
  return OptionsOf(options).distribution.value();
}

TEST(Synapse, CreateTableAsTyped) {
  const auto table = ParseOne<CreateTable>(
      "CREATE TABLE [dbo] .FactRide (RideID INT NOT NULL, Dock VARCHAR (40) NOT NULL, Fare DECIMAL"
      " (7,2)) WITH (CLUSTERED COLUMNSTORE INDEX, DISTRIBUTION = HASH (RideID))");
  EXPECT_EQ(table.name.schema + '.' + table.name.name, "dbo.factride");
  EXPECT_EQ(table.elements.size(), 3);
  EXPECT_EQ(table.options->distribution->kind, Distribution::Kind::kHash);
  EXPECT_THAT(table.options->distribution->columns, ElementsAre("rideid"));
}

TEST(Synapse, EverySpellingOfADistributionIsTheSame) {
  for (const char* options :
       {"DISTRIBUTION = HASH (A, \"B c\")", "distribution = 'hash(a, \"B c\")'",
        "distribution='HASH([A],\"B c\")'",
        "DISTRIBUTION = HASH([a], \"B c\"), CLUSTERED /* x */ COLUMNSTORE INDEX"}) {
    EXPECT_EQ(DistributionOf(options).kind, Distribution::Kind::kHash) << options;
    EXPECT_THAT(DistributionOf(options).columns, ElementsAre("a", "B c")) << options;
  }
  EXPECT_EQ(DistributionOf("DISTRIBUTION = REPLICATE").kind, Distribution::Kind::kReplicate);
  EXPECT_EQ(DistributionOf("distribution = 'Replicate'").kind, Distribution::Kind::kReplicate);
  EXPECT_EQ(DistributionOf("DISTRIBUTION = ROUND_ROBIN").kind, Distribution::Kind::kRoundRobin);
  EXPECT_FALSE(OptionsOf("CLUSTERED COLUMNSTORE INDEX").distribution);
  const auto table = ParseOne<CreateTableAs>(
      "CREATE TABLE t WITH (CLUSTERED COLUMNSTORE INDEX, DISTRIBUTION = REPLICATE) AS"
      " WITH w AS (SELECT 1) SELECT * FROM [w]");
  EXPECT_EQ(table.options->distribution->kind, Distribution::Kind::kReplicate);
}

TEST(Synapse, RefusesBadTableOptions) {
  const auto state = [](const std::string& options) {
    return StateOf("CREATE TABLE t (a int) WITH (" + options + ")");
  };
  for (const char* options :
       {"distribution", "distribution = hash", "distribution = hash(a + 1)", "distribution = 5",
        "distribution = hash(t.a)", "distribution = 'hash(a'", "distribution = 'hash(a,)'",
        "distribution = ''", "distribution = replicate(a)",
        "distribution = replicate, distribution = replicate", "HEAP, CLUSTERED INDEX (a)",
        "heap = 1", "CLUSTERED INDEX ()", "PARTITION (a RANGE UP FOR VALUES (1))",
        "data_compression = page"}) {
    EXPECT_EQ(state(options), "22023") << options;
  }
  EXPECT_EQ(state("CLUSTERED COLUMNSTORE"), "42601");
}

TEST(Synapse, BracketedNames) {
  const auto table = ParseOne<CreateTable>(
      "CREATE TABLE [T] ([Order] [int], [a]]'b\"--;] [char](3), [2031] [varchar] (4), [int] int "
      "[])");
  const auto column = [&](size_t i) { return std::get<ColumnDefinition>(table.elements.at(i)); };
  EXPECT_EQ(column(0).name + ' ' + column(0).type.name.name, "order int4");
  EXPECT_EQ(column(1).name + ' ' + column(1).type.name.name, "a]'b\"--; bpchar");
  EXPECT_EQ(column(2).name + ' ' + column(2).type.name.name, "2031 varchar");
  EXPECT_TRUE(column(3).type.is_array);
}

TEST(Synapse, LeavesArraysAndStringsAlone) {
  const auto query = ParseOne<Query>(
      R"(SELECT a[i], [b] [1], ARRAY [[1], [2]], '[c]', E'\'[d]', $q$[e]$q$, [f] [g] FROM [t])");
  const auto& items = query.As<Select>()->items;
  EXPECT_TRUE(items.at(0).expr->As<Indirection>() && items.at(1).expr->As<Indirection>());
  EXPECT_EQ(items.at(2).expr->As<Array>()->items.size(), 2);
  EXPECT_EQ(items.at(3).expr->As<Literal>()->text, "[c]");
  EXPECT_EQ(items.at(4).expr->As<Literal>()->text, "'[d]");
  EXPECT_EQ(items.at(5).expr->As<Literal>()->text, "[e]");
  EXPECT_EQ(items.at(6).alias, "g");
}

TEST(Synapse, PostgresReadingWinsStatementByStatement) {
  const std::vector<Statement> statements = Parse("SELECT [a] [i]; SELECT a [i]; -- end");
  ASSERT_EQ(statements.size(), 2);
  EXPECT_EQ(statements[0].As<Query>()->As<Select>()->items.at(0).alias, "i");
  EXPECT_TRUE(statements[1].As<Query>()->As<Select>()->items.at(0).expr->As<Indirection>());
  EXPECT_EQ(statements[0].length, 14);
  EXPECT_EQ(statements[1].offset, 15);
}

TEST(Synapse, PositionsAreThoseOfTheTypedText) {
  EXPECT_EQ(ParseExpression("[a]]\"\"b] + c")->As<Operator>()->right->offset, 18);
  const SqlError error = ErrorOf("SELECT 1; SELECT [a] [b] [C]");
  EXPECT_EQ(error.offset(), 25);
  EXPECT_EQ(error.message(), "syntax error at or near \"[C]\"");
  EXPECT_EQ(ErrorOf("SELECT [a").offset(), 7);
}

TEST(Synapse, ShowSpaceUsed) {
  for (const std::string argument :
       {"'dbo.FactRide'", "\"dbo.FactRide\"", "'[dbo].[FactRide]'", "[dbo].FactRide"}) {
    const auto table = *ParseOne<Dbcc>("DBCC PDW_SHOWSPACEUSED (" + argument + ");").table;
    EXPECT_EQ(table.schema + '.' + table.name, "dbo.factride") << argument;
  }
  EXPECT_FALSE(ParseOne<Dbcc>("DBCC PDW_SHOWSPACEUSED").table);
  EXPECT_THAT(ErrorOf("dbcc checkdb ('d')").message(), HasSubstr("DBCC CHECKDB"));
  EXPECT_EQ(StateOf("DBCC PDW_SHOWSPACEUSED ('a', 'b')"), "42601");
  EXPECT_EQ(StateOf("DBCC PDW_SHOWSPACEUSED ('a b')"), "42602");
  EXPECT_EQ(StateOf("DBCC"), "42601");
}

TEST(Synapse, AnyJumbleOfTokensGivesAnErrorInsideTheText) {
  const std::vector<std::string> beginnings = {"", "SELECT ", "DBCC ", "CREATE TABLE t () WITH ("};
  const std::vector<std::string> pieces = {"[",          "]",
                                           "[a]",        "(",
                                           ")",          ",",
                                           ";",          "'",
                                           "\"",         "$",
                                           "$$",         "/*",
                                           "*/",         "--",
                                           "\n",         " ",
                                           ".",          "é",
                                           "1",          "a ",
                                           "=",          "NOT ",
                                           "ARRAY ",     "PARTITION ",
                                           "CLUSTERED ", "COLUMNSTORE INDEX "};
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 50; ++round) {
      std::string text = *rc::gen::elementOf(beginnings);
      for (int left = *rc::gen::inRange(0, 10); left > 0; --left) {
        text += *rc::gen::elementOf(pieces);
      }
      const SqlError error = ErrorOf(text);
      RC_ASSERT(error.state() != SqlState::kInternalError);
      RC_ASSERT(error.offset() <= static_cast<int>(text.size()));
    }
  }));
}

}  // namespace
}  // namespace threescore
