#include <map>
#include <numeric>

#include "engine/execution/join/join_filter.h"
#include "engine/execution/keys/key_table.h"
#include "engine/vector/row_order.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

class KeysTest : public RandomVectorTest {
 protected:
  // Columns in random forms, and each row as bytes that are equal if the rows are.
  struct Rows {
    std::vector<Values> values;
    std::vector<Vector> columns;
    std::vector<std::string> keys;
  };

  std::vector<Type> RandomTypes() {
    std::vector<Type> types(1 + Below(3));
    for (Type& type : types) type = Pick(SampleTypes());
    return types;
  }

  Rows MakeRows(const std::vector<Type>& types, std::vector<Values> values) {
    Rows rows{std::move(values)};
    rows.keys.resize(rows.values[0].size());
    for (size_t c = 0; c < types.size(); ++c) {
      rows.columns.push_back(InRandomForm(types[c], rows.values[c]));
      for (size_t i = 0; i < rows.keys.size(); ++i)
        AppendSortKey(types[c], rows.values[c][i], rows.keys[i]);
    }
    return rows;
  }

  Rows FreshRows(const std::vector<Type>& types) {
    const size_t size = RandomRows();
    std::vector<Values> values(types.size());
    for (size_t c = 0; c < types.size(); ++c) values[c] = RandomValues(types[c], size);
    return MakeRows(types, std::move(values));
  }

  // Runs of integers that mostly ascend, as a clustered key's do.
  Rows ClusteredRows(int64_t& next, int64_t stride) {
    Values values(RandomRows());
    if (OneIn(4)) next -= stride * static_cast<int64_t>(Below(100));
    for (Value& value : values) value = Int(OneIn(3) ? next += stride : next);
    return MakeRows({TypeId::kInt8}, {std::move(values)});
  }

  static void InsertAndCheck(KeyTable& table, const Rows& rows,
                             std::map<std::string, int64_t>& known) {
    const KeyTable::Inserted inserted = table.Insert(rows.columns, rows.keys.size());
    std::vector<uint32_t> first_rows;
    for (size_t i = 0; i < rows.keys.size(); ++i) {
      const auto [entry, added] = known.emplace(rows.keys[i], known.size());
      if (added) first_rows.push_back(i);
      ASSERT_EQ(IntegerAt(inserted.ids, i), entry->second);
    }
    ASSERT_TRUE(std::ranges::equal(first_rows,
                                   std::span(inserted.new_keys.rows(), inserted.new_keys.size())));
  }

  static void FindAndCheck(const KeyTable& table, const Rows& rows,
                           const std::map<std::string, int64_t>& known) {
    KeyTable::Finder finder;
    const Vector ids = table.Find(rows.columns, rows.keys.size(), finder);
    for (size_t i = 0; i < rows.keys.size(); ++i) {
      const auto entry = known.find(rows.keys[i]);
      ASSERT_EQ(IntegerAt(ids, i), entry == known.end() ? kMissingKey : entry->second);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Targets, KeysTest, KeysTest::Targets());

TEST_P(KeysTest, KeysAreNumberedInOrderOfArrivalWhateverTheirForm) {
  for (int round = 0; round < 150; ++round) {
    const std::vector<Type> types = RandomTypes();
    KeyTable table(types, static_cast<double>(Below(1000)));
    for (int use = 0; use < 2; ++use, table.Clear()) {
      std::map<std::string, int64_t> known;
      const Rows first = FreshRows(types);
      for (const Rows& rows :
           {first, FreshRows(types), MakeRows(types, first.values), FreshRows(types)}) {
        ASSERT_NO_FATAL_FAILURE(InsertAndCheck(table, rows, known));
      }
      table.Seal();
      ASSERT_NO_FATAL_FAILURE(FindAndCheck(table, MakeRows(types, first.values), known));
      ASSERT_NO_FATAL_FAILURE(FindAndCheck(table, FreshRows(types), known));
    }
  }
}

TEST_P(KeysTest, ClusteredKeysSurviveEveryChangeOfIndex) {
  for (int round = 0; round < 60; ++round) {
    const auto stride = Pick<int64_t>({1, 50, 100'000, int64_t{1} << 40});
    int64_t next = -stride * static_cast<int64_t>(Below(500));
    KeyTable table(std::vector<Type>{TypeId::kInt8}, 0);
    std::map<std::string, int64_t> known;
    for (size_t batch = Below(30); batch-- > 0;) {
      ASSERT_NO_FATAL_FAILURE(InsertAndCheck(table, ClusteredRows(next, stride), known));
    }
    table.Seal();
    next -= 40 * stride;
    ASSERT_NO_FATAL_FAILURE(FindAndCheck(table, ClusteredRows(next, stride), known));
  }
}

TEST_P(KeysTest, ThreadsFillOneTableTogether) {
  constexpr size_t kRows = 3 * kBatchRows + 5;
  WorkerPool pool(3);
  for (const int64_t stride : {int64_t{1}, int64_t{9973}, int64_t{1} << 40}) {
    for (const size_t values : {size_t{7}, 2 * kRows}) {
      const std::vector<Type> types = {TypeId::kInt8};
      Values column(kRows);
      for (Value& value : column)
        value = OneIn(99) ? Value() : Int(static_cast<int64_t>(Below(values)) * stride);
      const Rows rows = MakeRows(types, {std::move(column)});
      KeyTable table(types, 0);
      std::vector<int32_t> ids(kRows);
      const size_t distinct = table.InsertAll(rows.columns, kRows, pool, ids.data());
      std::map<std::string, int64_t> known;
      for (size_t row = 0; row < kRows; ++row) {
        ASSERT_EQ(rows.keys[ids[row]], rows.keys[row]);
        ASSERT_EQ(known.emplace(rows.keys[row], ids[row]).first->second, ids[row]);
      }
      EXPECT_EQ(distinct, known.size());
      table.Seal();
      ASSERT_NO_FATAL_FAILURE(FindAndCheck(table, FreshRows(types), known));
    }
  }
}

TEST_P(KeysTest, TimesKeepTheirNumbersAsTheirCommonFactorFalls) {
  constexpr int64_t kSecond = 1'000'000;
  const std::vector<Type> types = {TypeId::kInt2, TypeId::kTimestamp};
  const auto make_rows = [&](int64_t unit) {
    Values small(RandomRows()), times(small.size());
    for (size_t i = 0; i < times.size(); ++i) {
      small[i] = Int(static_cast<int64_t>(Below(2)));
      times[i] = OneIn(20) ? Value() : Int((static_cast<int64_t>(Below(50)) - 10) * unit);
    }
    if (OneIn(10)) times.back() = Int(Pick<int64_t>({INT64_MIN, INT64_MAX}));
    return MakeRows(types, {std::move(small), std::move(times)});
  };
  const auto any_unit = [&] {
    return Pick<int64_t>({0, 1, 1024, kSecond, 3600 * kSecond, 86400 * kSecond, int64_t{1} << 56});
  };
  for (int round = 0; round < 300; ++round) {
    KeyTable table(types, 0);
    std::map<std::string, int64_t> known;
    for (size_t batch = 1 + Below(5); batch-- > 0;)
      ASSERT_NO_FATAL_FAILURE(InsertAndCheck(table, make_rows(any_unit()), known));
    table.Seal();
    for (int batch = 0; batch < 4; ++batch)
      ASSERT_NO_FATAL_FAILURE(FindAndCheck(table, make_rows(any_unit()), known));
  }
}

TEST_P(KeysTest, ManyIntegersSortStablyAtAnyWidth) {
  constexpr size_t kRows = 5000;
  for (int round = 0; round < 40; ++round) {
    std::vector<std::array<int64_t, 3>> expected(kRows);
    const size_t limit = size_t{1} << (1 + Below(40));
    const auto factor = Pick<int64_t>({1, 1'000'000});
    const bool second_ascends = OneIn(2);
    Values first, second;
    for (size_t i = 0; i < kRows; ++i) {
      const auto row = static_cast<int64_t>(i);
      expected[i] = {(static_cast<int64_t>(Below(limit)) - 5) * factor,
                     second_ascends ? row / 3 : static_cast<int64_t>(Below(9)), row};
      first.push_back(Int(expected[i][0]));
      second.push_back(Int(expected[i][1]));
    }
    std::ranges::sort(expected);
    const Type type = TypeId::kInt8;
    const Batch rows(kRows, {Vector::FromValues(type, first), Vector::FromValues(type, second)});
    const Selection order =
        SortRows(rows, std::vector<OrderKey>{{0, type}, {1, type}}, SIZE_MAX, [] {});
    for (size_t i = 0; i < kRows; ++i) ASSERT_EQ(order.rows()[i], expected[i][2]);
  }
}

TEST_P(KeysTest, RowsSortStablyInSqlOrder) {
  for (int round = 0; round < 400; ++round) {
    const std::vector<Type> types = RandomTypes();
    const Rows rows = FreshRows(types);
    std::vector<OrderKey> keys(types.size());
    for (size_t c = 0; c < types.size(); ++c) keys[c] = {c, types[c], OneIn(2), OneIn(2)};
    std::vector<uint32_t> expected(rows.keys.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(expected, [&](uint32_t a, uint32_t b) {
      for (const OrderKey& key : keys) {
        const Value& left = rows.values[key.position][a];
        const Value& right = rows.values[key.position][b];
        if (left.is_null() != right.is_null()) return left.is_null() == key.nulls_first;
        if (const int order = CompareValues(key.type, left, right))
          return (order < 0) != key.descending;
      }
      return a < b;
    });
    const size_t limit = OneIn(2) ? SIZE_MAX : 1 + Below(expected.size());
    const Selection order = SortRows(Batch(expected.size(), rows.columns), keys, limit, [] {});
    expected.resize(std::min(limit, expected.size()));
    ASSERT_EQ(std::vector(order.rows(), order.rows() + order.size()), expected);
  }
}

TEST_P(KeysTest, JoinFilterKeepsEveryBuildKeyAndRejectsMostOthers) {
  for (const int64_t stride : {int64_t{2}, int64_t{1} << 20, int64_t{1} << 45}) {
    Values built;
    Values absent;
    for (int64_t i = -500; i < 500; ++i) {
      built.push_back(Int(i * stride));
      absent.push_back(Int(i * stride + 1));
    }
    const Vector keys = Expand(InRandomForm(TypeId::kInt8, built));
    MemoryAccount account(SIZE_MAX);
    const JoinFilter filter([&](const auto& visit) { visit(keys); }, account);
    EXPECT_EQ(filter.Matches(InRandomForm(TypeId::kInt8, built)).size(), built.size());
    EXPECT_LT(filter.Matches(InRandomForm(TypeId::kInt8, absent)).size(), absent.size() / 20);
    EXPECT_EQ(filter.Matches(Vector::Constant(TypeId::kInt8, Value(), 5)).size(), 0U);
  }
}

TEST(JoinFilter, StaysWithinAShareOfTheBudgetAndLosesNoKey) {
  constexpr size_t kKeys = 400'000, kLimit = size_t{4} << 20;
  Vector keys = Vector::Allocate(Layout::kInt32, kKeys);
  for (size_t i = 0; i < kKeys; ++i)
    keys.mutable_values<int32_t>()[i] = static_cast<int32_t>(i * 100);
  MemoryAccount account(kLimit);
  const JoinFilter filter([&](const auto& visit) { visit(keys); }, account);
  EXPECT_GT(account.used_bytes(), 0U);
  EXPECT_LE(account.used_bytes(), kLimit / 16);
  EXPECT_EQ(filter.Matches(keys).size(), kKeys);
}

}  // namespace
}  // namespace threescore
