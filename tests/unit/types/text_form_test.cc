// Random values of every type survive their text, binary and stored forms, and sort by their keys.
#include "engine/types/text_form.h"

#include <absl/time/civil_time.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "engine/base/error.h"
#include "engine/base/serial.h"
#include "engine/types/calendar.h"
#include "engine/types/catalog_types.h"

namespace threescore {
namespace {

using enum TypeId;

class EveryTypeTest : public testing::TestWithParam<Type> {
 protected:
  static constexpr int kTrials = 1000;

  // Of any magnitude up to the limits.
  int64_t Between(int64_t min, int64_t max) {
    return std::clamp(static_cast<int64_t>(random_()) >> random_() % 64, min, max);
  }

  std::string RandomBytes(size_t count) {
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = random_() % 4 == 0 ? '\0' : static_cast<char>(random_());
    return bytes;
  }

  Value Random(const Type& type) {
    const TypeId id = type.id;
    if (IsInteger(id)) return Value(Between(MinOf(id), MaxOf(id)));
    if (id == kBool) return Value(Between(0, 1));
    if (id == kChar) return Value(static_cast<int64_t>(random_() % 256));
    if (id == kOid || id == kRegclass || id == kXid) return Value(Between(0, UINT32_MAX));
    if (id == kTid) return Value(Between(0, (int64_t{1} << 48) - 1));
    if (id == kXid8 || id == kPgLsn) return Value(Between(INT64_MIN, INT64_MAX));
    if (IsCatalogVector(type)) return ZeroBased({Random(type.element()), Random(type.element())});
    if (id == kDate) return Value(Between(-kJulianEpochDays, 2'145'031'948));
    if (id == kTime) return Value(Between(0, kMicrosPerDay));
    if (id == kTimestamp || id == kTimestampTz) {
      return Value(Between(-kJulianEpochDays * kMicrosPerDay, 106'751'983 * kMicrosPerDay - 1));
    }
    if (IsFloat(id)) {
      const double real = id == kFloat8 ? std::bit_cast<double>(random_())
                                        : std::bit_cast<float>(static_cast<uint32_t>(random_()));
      return Value(std::isnan(real) ? -INFINITY : real);
    }
    if (id == kNumeric) {
      const auto factor = [&] {
        return Numeric(Between(INT64_MIN, INT64_MAX), random_() % 20 - 5);
      };
      return Value(factor() * factor() * factor());
    }
    if (id == kInterval) {
      const auto field = [&] { return static_cast<int32_t>(Between(INT32_MIN, INT32_MAX)); };
      return Value(Interval{Between(INT64_MIN, INT64_MAX), field(), field()});
    }
    if (id == kBytea || id == kUuid) return Value(RandomBytes(id == kUuid ? 16 : random_() % 4));
    if (id == kArray) {
      std::vector<Value> items(random_() % 4);
      for (Value& item : items) item = random_() % 5 == 0 ? Value() : Random(type.element());
      return Value(std::move(items));
    }
    constexpr std::string_view kPieces[] = {"a", " ", "é", "NULL", "\"", "\\", ",", "{", "}", "\n"};
    std::string text;
    while (random_() % 3 != 0) text += kPieces[random_() % std::size(kPieces)];
    return Value(text);
  }

 private:
  std::mt19937_64 random_{60};
};

TEST_P(EveryTypeTest, SurvivesEachForm) {
  const Type& type = GetParam();
  const FormatSettings settings{.time_zone = "America/St_Johns"};
  for (int i = 0; i < kTrials; ++i) {
    const Value value = Random(type);
    std::string text, binary;
    AppendText(type, value, settings, text);
    ASSERT_TRUE(ParseText(type, text, settings).IdenticalTo(value)) << text;
    AppendBinary(type, value, binary);
    ASSERT_TRUE(ParseBinary(type, binary).IdenticalTo(value)) << text;
    ByteWriter writer;
    writer.Write(type);
    writer.Write(value);
    ByteReader reader(writer.bytes());
    ASSERT_EQ(reader.Read<Type>(), type);
    ASSERT_TRUE(reader.Read<Value>().IdenticalTo(value)) << text;
  }
}

TEST_P(EveryTypeTest, RefusesBinaryOfAnotherLength) {
  const Type& type = GetParam();
  if (type.representation() == Representation::kString && type.id != kUuid) return;
  std::string binary;
  AppendBinary(type, Random(type), binary);
  EXPECT_THROW(ParseBinary(type, binary + 'x'), SqlError);
  for (size_t size = 0; size < binary.size(); ++size) {
    EXPECT_THROW(ParseBinary(type, binary.substr(0, size)), SqlError);
  }
}

TEST_P(EveryTypeTest, SortKeysOrderAsValuesDo) {
  const Type& type = GetParam();
  for (int i = 0; i < kTrials; ++i) {
    const Value a = Random(type), b = i % 100 == 0 ? Value() : Random(type);
    std::string a_key, b_key;
    AppendSortKey(type, a, a_key);
    AppendSortKey(type, b, b_key);
    ASSERT_EQ(a_key <=> b_key, CompareValues(type, a, b) <=> 0);
    ASSERT_EQ(a_key.starts_with(b_key), a_key == b_key);
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryTypeTest,
                         testing::ValuesIn(std::vector<Type>{kBool,
                                                             kChar,
                                                             kInt2,
                                                             kInt4,
                                                             kInt8,
                                                             kOid,
                                                             kRegclass,
                                                             kXid,
                                                             kXid8,
                                                             kTid,
                                                             kPgLsn,
                                                             kInt2Vector,
                                                             kOidVector,
                                                             kFloat4,
                                                             kFloat8,
                                                             kNumeric,
                                                             kText,
                                                             kBpchar,
                                                             kBytea,
                                                             kUuid,
                                                             kDate,
                                                             kTime,
                                                             kTimestamp,
                                                             kTimestampTz,
                                                             kInterval,
                                                             Type::ArrayOf(kText),
                                                             Type::ArrayOf(kNumeric)}),
                         [](const auto& test) {
                           return fmt::format("{}{}", InfoOf(test.param.id).name, test.param.oid());
                         });

TEST(BinaryFormTest, NumericHasGroupsOfFourDigits) {
  const auto binary = [](std::string_view text) {
    std::string bytes, hex;
    AppendBinary(kNumeric, Value(Numeric::Parse(text)), bytes);
    AppendText(kBytea, Value(bytes), {}, hex);
    return hex;
  };
  EXPECT_EQ(binary("0.00"), "\\x0000000000000002");
  EXPECT_EQ(binary("-12345.6"), "\\x0003000140000001000109291770");
  EXPECT_EQ(binary("10000"), "\\x00010001000000000001");
  EXPECT_EQ(binary("0.000010"), "\\x0001fffe0000000603e8");
  EXPECT_EQ(binary("NaN"), "\\x00000000c0000000");
}

TEST(CalendarTest, AgreesWithAbseil) {
  for (int64_t date = -kJulianEpochDays; IsDateInRange(date); date += 1 + std::abs(date) / 2000) {
    const absl::CivilDay expected = absl::CivilDay(2000, 1, 1) + date;
    const CivilDay civil = CivilFromDate(date);
    ASSERT_EQ(std::tuple(civil.year, civil.month, civil.day),
              std::tuple(expected.year(), expected.month(), expected.day()));
    ASSERT_TRUE(IsValid(civil));
    ASSERT_EQ(DateFromCivil(civil), date);
    ASSERT_EQ(DaysSinceMonday(date), static_cast<int>(absl::GetWeekday(expected)));
  }
}

TEST(Utf8Test, NamesTheBytesAtFault) {
  const auto fault = [](const std::string& bytes) -> std::string {
    try {
      ValidateUtf8(std::string(511, 'a') + "€" + bytes);
      return "";
    } catch (const SqlError& error) {
      return error.message().substr(error.message().find("0x"));
    }
  };
  EXPECT_EQ(fault("é\U0010ffff"), "");
  EXPECT_EQ(fault(std::string(1, '\0')), "0x00");
  EXPECT_EQ(fault("\x80z"), "0x80");
  EXPECT_EQ(fault("\xc0\xaf"), "0xc0 0xaf");
  EXPECT_EQ(fault("\xe2\x82"), "0xe2 0x82");
  EXPECT_EQ(fault("\xe0\x9f\xbf"), "0xe0 0x9f 0xbf");
  EXPECT_EQ(fault("\xed\xa0\x80"), "0xed 0xa0 0x80");
  EXPECT_EQ(fault("\xf4\x90\x80\x80"), "0xf4 0x90 0x80 0x80");
}

}  // namespace
}  // namespace threescore
