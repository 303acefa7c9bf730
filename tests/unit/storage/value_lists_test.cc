// Columns that another one all but decides.
#include "engine/storage/encoding/value_lists.h"

#include <gtest/gtest.h>

#include "tests/unit/storage/test_storage.h"

namespace threescore {
namespace {

constexpr size_t kRows = 100'000;

int64_t Scrambled(uint64_t n) { return static_cast<int64_t>((n + 1) * 0x9e3779b97f4a7c15 >> 34); }
int64_t KeyAt(size_t row) { return Scrambled(row * row) % 700 - 5; }

Vector Column(const Type& type, const auto& value_at) {
  std::vector<Value> values(kRows);
  for (size_t row = 0; row < kRows; ++row) values[row] = value_at(row);
  return Vector::FromValues(type, values);
}

TEST(ValueLists, TakeLittleRoomAndGiveTheValuesBackWithoutTheKeyColumn) {
  const std::vector<Type> types = {TypeId::kInt4, TypeId::kInt8, TypeId::kNumeric, TypeId::kText};
  const auto key = [](size_t row) { return row % 50 == 0 ? 1000 : KeyAt(row); };
  const std::vector<Vector> columns = {
      Column(types[0], [&](size_t row) { return key(row) == 1000 ? Value() : Value(key(row)); }),
      Column(types[1],
             [&](size_t row) {
               return row % 97 == 0 ? Value() : Value(Scrambled(key(row) * 4 + row % 4));
             }),
      Column(types[2],
             [&](size_t row) {
               return Value(Numeric::Parse(
                   fmt::format("{}.5{}", Scrambled(key(row)), row < 100 ? "0" : "")));
             }),
      Column(types[3], [&](size_t row) { return Value(fmt::format("name {}", key(row))); })};
  TestStorage test;
  const TablePtr table = test.Insert(MakeTable(types, DistributionKind::kRoundRobin), columns);
  // The key takes 10 bits a row, and each other column would take as many.
  EXPECT_LT(table->files[0]->bytes * 8 / kRows, 22);
  for (size_t i = 0; i < types.size(); ++i) {
    test.Restart();
    const Vector read = test.Scan(table, table->shape.fields[i]);
    for (size_t row = 0; row < kRows; ++row) {
      ASSERT_TRUE(read.ValueAt(types[i], row).IdenticalTo(columns[i].ValueAt(types[i], row)))
          << "column " << i << ", row " << row;
    }
  }
}

TEST(ValueLists, AreNotChosenForUnrelatedColumns) {
  const std::vector<Vector> columns = {MakeIntegers(kRows, KeyAt), MakeIntegers(kRows, Scrambled)};
  for (const auto& key : ChooseKeys(columns, 1, [](size_t) { return 30; })) EXPECT_FALSE(key);
}

TEST(ValueLists, AreGivenUpIfOneGrowsLong) {
  const Vector few_keys = MakeIntegers(kRows, [](size_t row) { return KeyAt(row) % 100; });
  EXPECT_FALSE(ValueLists::Rank(MakeIntegers(kRows, std::identity()), few_keys));
}

TEST(ValueLists, StayInBoundsWhateverTheBlocksHold) {
  const Vector keys = MakeIntegers(kRows, KeyAt);
  const ValueLists lists = ValueLists::Rank(keys, keys).value().lists;
  const Vector values = lists.ValuesOf(Narrow(MakeIntegers(kRows, [](size_t) { return 127; })),
                                       MakeIntegers(kRows, Scrambled));
  EXPECT_GE(values.bounds.min, -5);
  EXPECT_LT(values.bounds.max, 695);
  EXPECT_EQ(ErrorOf([&] { lists.ValuesOf(keys, keys); }).state(), SqlState::kDataCorrupted);
}

}  // namespace
}  // namespace threescore
