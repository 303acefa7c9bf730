// Columns that two others add or multiply up to, or that stay near another.
#include "engine/storage/encoding/formula.h"

#include <gtest/gtest.h>

#include <random>

#include "tests/unit/storage/test_storage.h"

namespace threescore {
namespace {

constexpr size_t kInvoiceRows = 100'000;
const std::vector<Type> kInvoiceTypes = {TypeId::kInt2,    TypeId::kNumeric, TypeId::kNumeric,
                                         TypeId::kNumeric, TypeId::kNumeric, TypeId::kInt8};

// Quantity, price, their product, a rebate, what is left, and the square of the price's cents.
std::vector<Vector> Invoices() {
  std::mt19937_64 random(1);
  std::vector<std::vector<Value>> columns(kInvoiceTypes.size());
  for (size_t row = 0; row < kInvoiceRows; ++row) {
    const int64_t quantity = random() % 256, price = random() % 65536, rebate = random() % 65536;
    const int64_t total = row % 1000 == 0 ? -7 : quantity * price;
    const std::vector<Value> values = {Value(quantity),
                                       Value(Numeric(price, 2)),
                                       Value(Numeric(total, 2).TrimScale()),
                                       Value(Numeric(rebate, 2)),
                                       Value(Numeric(total - rebate, 2)),
                                       Value(row % 5000 == 1 ? INT64_MIN : price * price)};
    for (size_t i = 0; i < values.size(); ++i)
      columns[i].push_back(random() % 300 == 0 ? Value() : values[i]);
  }
  std::vector<Vector> vectors(columns.size());
  std::ranges::transform(kInvoiceTypes, columns, vectors.begin(), Vector::FromValues);
  return vectors;
}

TEST(Formula, TakesLittleRoomAndGivesTheValuesBackWithoutItsOperands) {
  const std::vector<Vector> columns = Invoices();
  TestStorage test;
  const TablePtr table =
      test.Insert(MakeTable(kInvoiceTypes, DistributionKind::kRoundRobin), columns);
  // The three free columns take 40 bits a row, and the others would take 80.
  EXPECT_LT(table->files[0]->bytes * 8 / kInvoiceRows, 56);
  for (size_t i = 0; i < columns.size(); ++i) {
    test.Restart();
    const Type& type = kInvoiceTypes[i];
    const Vector read = test.Scan(table, table->shape.fields[i]);
    for (size_t row = 0; row < kInvoiceRows; ++row) {
      ASSERT_TRUE(read.ValueAt(type, row).IdenticalTo(columns[i].ValueAt(type, row)))
          << "column " << i << ", row " << row;
    }
  }
}

TEST(Formula, StoresAMomentByAnEarlierOneNearIt) {
  std::mt19937_64 random(1);
  for (const TypeId type : {TypeId::kDate, TypeId::kTimestamp}) {
    const int64_t unit = type == TypeId::kDate ? 1 : 1'000'000;
    std::vector<Value> ordered, delivered;
    for (size_t row = 0; row < kInvoiceRows; ++row) {
      const int64_t start = random() % 65536 - 30000, wait = random() % 16;
      ordered.push_back(random() % 300 == 0 ? Value() : Value(start * unit));
      delivered.push_back(random() % 300 == 0 ? Value() : Value((start + wait) * unit));
    }
    TestStorage test;
    const TablePtr table =
        test.Insert(MakeTable({type, type}, DistributionKind::kRoundRobin),
                    {Vector::FromValues(type, ordered), Vector::FromValues(type, delivered)});
    EXPECT_LT(table->files[0]->bytes * 8 / kInvoiceRows, 25);
    test.Restart();
    const Vector read = test.Scan(table, table->shape.fields[1]);
    for (size_t row = 0; row < kInvoiceRows; ++row)
      ASSERT_TRUE(read.ValueAt(type, row).IdenticalTo(delivered[row])) << row;
  }
}

TEST(Formula, NeedsOperandsThatDoNotLeadBackToIt) {
  const auto from = [](uint64_t left, uint64_t right) {
    return Formula{.left = left, .right = right};
  };
  EXPECT_TRUE(AreWellFounded({std::nullopt, from(0, 0), from(1, 0), from(2, 1)}));
  EXPECT_FALSE(AreWellFounded({std::nullopt, from(0, 0), from(1, 0), from(2, 1), from(0, 3)}));
  EXPECT_FALSE(AreWellFounded({from(1, 2), from(0, 2), std::nullopt}));
  EXPECT_FALSE(AreWellFounded({std::nullopt, from(0, 2)}));
}

TEST(Formula, RefusesOperandsThatAreNotIntegers) {
  const Vector integers = MakeIntegers(1, std::identity());
  const Vector floats = Vector::FromValues(TypeId::kFloat8, std::array{Value(0.5)});
  EXPECT_EQ(ErrorOf([&] { Formula().ValuesOf(integers, floats, integers); }).state(),
            SqlState::kDataCorrupted);
}

}  // namespace
}  // namespace threescore
