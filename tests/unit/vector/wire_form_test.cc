// The loops over whole vectors give what the code for single values does.
#include "engine/vector/wire_form.h"

#include "engine/types/utf8.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using enum TypeId;

class WireFormTest : public RandomVectorTest {};
INSTANTIATE_TEST_SUITE_P(, WireFormTest, RandomVectorTest::Targets());

TEST_P(WireFormTest, WritesEachRowAsASingleValue) {
  std::vector<Type> types = SampleTypes();
  types.emplace_back(kBytea);
  for (int trial = 0; trial < 200; ++trial) {
    const Type type = Pick(types);
    const Values values = RandomValues(type, RandomRows());
    Values texts, binaries;
    for (const Value& value : values) {
      std::string binary;
      if (!value.is_null()) AppendBinary(type, value, binary);
      texts.push_back(value.is_null() ? value : Text(Show(type, value)));
      binaries.push_back(value.is_null() ? value : Text(binary));
    }
    const Vector vector = InRandomForm(type, values);
    ASSERT_TRUE(Holds(ToText(type, vector, {}), kText, texts));
    ASSERT_TRUE(Holds(ToBinary(type, vector), kBytea, binaries));
  }
}

TEST_P(WireFormTest, ReadsEachRowAsASingleValue) {
  const std::vector<std::string> numbers = {"0",
                                            "-7",
                                            "32767",
                                            "-2147483648",
                                            "12345678",
                                            "1.5",
                                            "-0.04",
                                            "9999.99",
                                            "-1234.56",
                                            ".25",
                                            "-",
                                            "9999.995",
                                            "17.",
                                            "1e3",
                                            "NaN",
                                            "123456789012345678",
                                            "9223372036854775807",
                                            "12345678.12345678",
                                            "0.000000000000000001"};
  const std::vector<std::string> times = {"1998-12-01",
                                          "2000-02-29 23:59:59",
                                          "0001-01-01T00:00:00.5",
                                          "2021-03-14 02:30:00Z",
                                          "1969-12-31 12:00:00.123456-08",
                                          "2021-11-07 01:30:00+05:30",
                                          "10:20:30",
                                          "23:59:59.9999",
                                          "infinity"};
  const std::vector<std::string> words = {"",
                                          "t",
                                          "false",
                                          "abc",
                                          "abcde  ",
                                          "éé",
                                          "ééééé",
                                          std::string(40, 'x'),
                                          std::string(62, 'x') + "é"};
  const std::pair<std::vector<Type>, std::vector<std::string>> families[] = {
      {{kInt2, kInt4, kInt8, kFloat4, kFloat8, kNumeric, Type::Decimal(6, 2), Type::Decimal(18, 0),
        Type::Decimal(30, 10), Type::Decimal(2, 3), Type::Decimal(5, -2)},
       numbers},
      {{kDate, kTime, {kTime, 2}, kTimestamp, {kTimestamp, 0}, kTimestampTz}, times},
      {{kBool, kText, kName, Type::Varchar(5), WithModifiers(kBpchar, {5}),
        WithModifiers(kBpchar, {70})},
       words}};
  const FormatSettings settings{.time_zone = "America/New_York"};
  for (int trial = 0; trial < 1500; ++trial) {
    const auto& [types, samples] = families[Below(std::size(families))];
    const Type type = Pick(types);
    Values texts, expected;
    std::optional<SqlError> error;
    while (!error && texts.size() < 4) {
      std::string text = Pick(samples);
      const size_t place = Below(2 * text.size() + 1);
      if (place < text.size() && IsAscii(text)) text[place] = "01369 -+.:/a"[Below(12)];
      texts.push_back(OneIn(6) ? Value() : Text(text));
      try {
        expected.push_back(texts.back().is_null() ? Value() : ParseText(type, text, settings));
      } catch (const SqlError& caught) {
        error = caught;
      }
    }
    size_t failed_row = SIZE_MAX;
    try {
      const Vector vector = FromText(type, Vector::FromValues(kText, texts), settings, &failed_row);
      ASSERT_FALSE(error) << error->message();
      ASSERT_TRUE(Holds(vector, type, expected));
    } catch (const SqlError& caught) {
      ASSERT_EQ(caught.message(), error ? error->message() : "");
      ASSERT_EQ(failed_row, expected.size());
    }
  }
}

TEST(FromTextTest, RemembersMonthsWithoutTakingBadDays) {
  const auto read = [](const char* first, const char* second) {
    return FromText(kDate, Vector::FromValues(kText, Values{Text(first), Text(second)}), {});
  };
  EXPECT_TRUE(Holds(read("2000-01-31", "2000-01-02"), kDate, {Int(30), Int(1)}));
  EXPECT_TRUE(Holds(read("2000-02-01", "2000-02-29"), kDate, {Int(31), Int(59)}));
  EXPECT_TRUE(Holds(read("2000-01-01", "2100-01-01"), kDate, {Int(0), Int(36525)}));
  for (const char* bad : {"2001-02-29", "2001-02-00", "2001-02-1a", "2001-02-a1"}) {
    EXPECT_THROW(read("2001-02-28", bad), SqlError) << bad;
  }
}

TEST(FromTextTest, GivesNarrowIntegersAndSharesStrings) {
  const Vector texts = Vector::FromValues(kText, Values{Text("100"), Value(), Text("120")});
  const Vector integers = FromText(kInt8, texts, {});
  EXPECT_EQ(integers.layout, Layout::kInt8);
  EXPECT_EQ(integers.bounds.min, 100);
  EXPECT_EQ(integers.bounds.max, 120);
  EXPECT_EQ(FromText(Type::Decimal(15, 2), texts, {}).layout, Layout::kInt16);
  EXPECT_EQ(FromText(Type::Varchar(3), texts, {}).data, texts.data);
}

}  // namespace
}  // namespace threescore
