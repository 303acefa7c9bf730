// Accumulators fed batches of every form, against a fold over each group's values.
#include "engine/functions/aggregates/lazily_sorted.h"
#include "engine/functions/groups.h"
#include "engine/functions/registry.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

const Environment kEnvironment;

using enum TypeId;

Value Plus(TypeId result, const Value& sum, const Value& value, TypeId type) {
  if (result == kFloat8) return Value((sum.is_null() ? -0.0 : sum.real()) + value.real());
  if (result == kInt8) return Int((sum.is_null() ? 0 : sum.integer()) + value.integer());
  const Numeric addend = type == kNumeric ? value.numeric() : Numeric(value.integer(), 0);
  return Value(sum.is_null() ? addend : sum.numeric() + addend);
}

// `values` has no NULLs.
Value Fold(const AggregateFunction& function, const Type& type, const Values& values) {
  if (function.name == "count") return Int(std::ssize(values));
  Value result;
  for (const Value& value : values) {
    if (function.name == "sum" || function.name == "avg") {
      result = Plus(function.result.id, result, value, type.id);
    } else if (result.is_null() ||
               (CompareValues(type, value, result) < 0) == (function.name == "min")) {
      result = value;
    }
  }
  if (function.name != "avg" || values.empty()) return result;
  return Value(result.numeric() / Numeric(std::ssize(values), 0));
}

class AggregatesTest : public RandomVectorTest {
 protected:
  // Feeds a few batches and returns each group's values.
  std::vector<Values> Feed(Accumulator& accumulator, const Type& type) {
    const auto most_groups = Pick<size_t>({1, 3, 6, 16, 40});
    std::vector<Values> by_group(1);
    for (size_t batches = Below(4); batches > 0; --batches) {
      by_group.resize(std::max(by_group.size(), 1 + Below(most_groups)));
      const size_t rows = RandomRows(), count = by_group.size();
      const Values values = RandomValues(type, rows);
      std::vector<uint32_t> ids(rows);
      const auto run_rows = Pick<size_t>({1, 1, 50, 140});
      for (size_t i = 0; i < rows; ++i) {
        ids[i] = i % run_rows == 0 ? Below(count) : ids[i - 1];
        if (!values[i].is_null()) by_group[ids[i]].push_back(values[i]);
      }
      const std::vector<uint8_t> bytes(ids.begin(), ids.end());
      const Vector vector = InRandomForm(type, values);
      accumulator.Update({&vector, 1}, count == 1 ? Groups(rows)
                                       : OneIn(2) ? Groups(ids.data(), rows, count)
                                                  : Groups(bytes.data(), rows, count));
    }
    by_group.resize(by_group.size() + Below(2));
    return by_group;
  }

  void Check(std::string_view name, const Type& type) {
    const auto& function =
        FunctionRegistry::Get().Aggregate(name, {name == "count" ? kAny : type.id});
    const bool extreme = name == "min" || name == "max";
    const Type& result_type = extreme ? type : function.result;
    const auto accumulator = function.Start({&type, 1}, kEnvironment);
    for (int use = 0; use < 2; ++use) {
      const std::vector<Values> by_group = Feed(*accumulator, type);
      const Vector results = accumulator->Finish(by_group.size());
      Values expected;
      for (size_t group = 0; group < by_group.size(); ++group) {
        const Value folded = Fold(function, type, by_group[group]);
        const Value actual = results.ValueAt(result_type, group);
        // Which of several equal values is the least is open.
        const bool tie = extreme && CompareValues(type, folded, actual) == 0;
        expected.push_back(tie ? actual : folded);
      }
      ASSERT_TRUE(Holds(results, result_type, expected)) << name;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Targets, AggregatesTest, RandomVectorTest::Targets());

TEST_P(AggregatesTest, SumsAreExact) {
  for (int round = 0; round < 500 && !HasFailure(); ++round) {
    Check(OneIn(4) ? "avg" : "sum", Pick<Type>({kInt2, kInt4, kInt8, kNumeric, kNumeric}));
  }
}

// The random floats are quarters, whose sums do not depend on the order.
TEST_P(AggregatesTest, SumsFloats) {
  for (int round = 0; round < 100 && !HasFailure(); ++round) Check("sum", kFloat8);
}

TEST_P(AggregatesTest, CountsAndFindsExtremes) {
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    const Type type = Pick(SampleTypes());
    const bool ordered = type.id != kBool && type.id != kRecord;
    Check(ordered ? Pick<std::string>({"count", "min", "max"}) : "count", type);
  }
}

TEST_P(AggregatesTest, LazySortingFindsAnyPlace) {
  for (int round = 0; round < 60; ++round) {
    std::vector<int64_t> keys(Pick<size_t>({1, 255, 256, 5000}));
    const auto values = Pick<size_t>({1, 2, 30, SIZE_MAX});
    for (int64_t& key : keys) key = static_cast<int64_t>(Below(values));
    if (OneIn(4)) std::ranges::sort(keys, std::greater());
    std::vector<int64_t> sorted = keys;
    std::ranges::sort(sorted);
    LazilySorted lazy(keys);
    for (int ask = 0; ask < 20; ++ask) {
      const auto place = Pick<size_t>({0, keys.size() - 1, Below(keys.size()), Below(keys.size())});
      ASSERT_EQ(lazy.At(place), sorted[place]);
    }
  }
}

// Over one group: the value, or the SQLSTATE of the error.
std::string Aggregated(std::string_view name, const Type& type,
                       const std::vector<std::string>& texts) {
  const AggregateFunction& function = FunctionRegistry::Get().Aggregate(name, {type.id});
  Values values;
  for (const std::string& text : texts) values.push_back(ParseText(type, text, {}));
  const Vector vector = Vector::FromValues(type, values);
  const auto accumulator = function.Start({&type, 1}, kEnvironment);
  try {
    accumulator->Update({&vector, 1}, Groups(vector.size));
    return Show(function.result, accumulator->Finish(1).ValueAt(function.result, 0));
  } catch (const SqlError& error) {
    return SqlStateCode(error.state());
  }
}

TEST(Aggregates, AnswerAsPostgresDoes) {
  EXPECT_EQ(Aggregated("avg", kInt4, {"1", "2"}), "1.5000000000000000");
  EXPECT_EQ(Aggregated("avg", kFloat4, {"0.1", "0.2"}), "0.15000000223517418");
  EXPECT_EQ(Aggregated("avg", kInterval, {"1 mon", "1 day"}), "15 days 12:00:00");
  EXPECT_EQ(Aggregated("sum", kFloat8, {"1e308", "1e308"}), "22003");
  EXPECT_EQ(Aggregated("sum_of_counts", kInt8, {}), "0");
  EXPECT_EQ(Aggregated("sum_as_bigint", kInt8, {"9223372036854775807", "1"}), "22003");
  EXPECT_EQ(Aggregated("bool_and", kBool, {"t", "f"}), "f");
  EXPECT_EQ(Aggregated("bool_or", kBool, {"t", "f"}), "t");
  EXPECT_EQ(Aggregated("variance", kInt4, {"1", "2", "4"}), "2.3333333333333333");
  EXPECT_EQ(Aggregated("stddev", kNumeric, {"1.5", "2", "4"}), "1.3228756555322953");
  EXPECT_EQ(Aggregated("stddev_pop", kFloat8, {"1", "2", "4"}), "1.247219128924647");
  EXPECT_EQ(Aggregated("var_samp", kInt4, {"1"}), "NULL");
}

TEST(Aggregates, EveryPartSplitsIntoItselfAndACombiner) {
  for (const std::string_view name : {"count", "sum", "avg", "min", "bool_or", "stddev"}) {
    for (const AggregateFunction* function : FunctionRegistry::Get().Aggregates(name)) {
      for (const auto [partial, combine] : function->parts) {
        ASSERT_EQ(combine->parts.size(), 1U);
        EXPECT_EQ(combine->parts[0].partial, combine);
        EXPECT_EQ(combine->arguments, std::vector{partial->result});
        EXPECT_EQ(combine->result, partial->result);
      }
    }
  }
}

}  // namespace
}  // namespace threescore
