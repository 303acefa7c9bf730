// Scalar functions and casts give the same over whole vectors, in any form, as for one row at a
// time, and those that claim never to fail do not.
#include "engine/functions/cast.h"
#include "engine/functions/registry.h"
#include "engine/types/typmod.h"
#include "engine/vector/booleans.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using enum TypeId;

class ScalarFormsTest : public RandomVectorTest {
 protected:
  // As the evaluator calls it.
  static Vector Run(const ScalarFunction& function, const std::vector<Type>& types,
                    const Type& result, std::vector<Vector> arguments,
                    std::shared_ptr<void>& cache) {
    const size_t rows = arguments[0].size;
    Mask nulls;
    for (Vector& argument : arguments) {
      if (argument.dictionary != nullptr) argument = Flatten(argument);
      if (function.strict) nulls = OrMasks(nulls, NullRows(argument), rows);
    }
    return WithNulls(
        function.run({arguments, types, result, rows, nulls.get(), Environment(), cache}), nulls);
  }

  // Each row alone, with numerics encoded, takes the plainest path.
  static std::optional<Values> RunEachRow(const ScalarFunction& function,
                                          const std::vector<Type>& types, const Type& result,
                                          const std::vector<Values>& columns) try {
    Values results;
    for (size_t row = 0; row < columns[0].size(); ++row) {
      std::vector<Vector> arguments;
      for (size_t i = 0; i < types.size(); ++i) {
        const Vector one = Vector::FromValues(types[i], {&columns[i][row], 1});
        arguments.push_back(types[i].id == kNumeric ? EncodeNumerics(one) : one);
      }
      std::shared_ptr<void> cache;
      results.push_back(Run(function, types, result, arguments, cache).ValueAt(result, 0));
    }
    return results;
  } catch (const SqlError& error) {
    EXPECT_TRUE(function.can_fail && error.state() != SqlState::kInternalError) << error.message();
    return std::nullopt;
  }

  void Compare(const ScalarFunction& function, const std::vector<Type>& types, const Type& result,
               const std::vector<Values>& columns, std::shared_ptr<void>& cache) {
    SCOPED_TRACE(function.name + " of " + types.back().ToString() + " to " + result.ToString());
    std::vector<Vector> arguments(types.size());
    for (size_t i = 0; i < types.size(); ++i) arguments[i] = InRandomForm(types[i], columns[i]);
    if (const std::optional<Values> expected = RunEachRow(function, types, result, columns)) {
      EXPECT_TRUE(Holds(Run(function, types, result, arguments, cache), result, *expected));
    } else {
      EXPECT_THROW(Run(function, types, result, arguments, cache), SqlError);
    }
  }

  Values Integers(int64_t first, size_t count, size_t rows) {
    Values values(rows);
    for (Value& value : values) {
      if (!OneIn(10)) value = Int(first + static_cast<int64_t>(Below(count)));
    }
    return values;
  }

  // Values that the type can hold.
  Values Column(const Type& type, size_t rows) {
    if (type.id == kDate) return Integers(-40, 80, rows);
    if (InfoOf(type.id).category == 'D') return Integers(0, 86'400'000'000, rows);
    Values values = RandomValues(type, rows);
    for (Value& value : values) {
      if (value.is_null()) continue;
      if (type.id == kFloat4) value = Value(double{static_cast<float>(value.real())});
      try {
        value = ApplyTypmod(type, value, Excess::kCut);
      } catch (const SqlError&) {
        value = {};
      }
    }
    return values;
  }
};
INSTANTIATE_TEST_SUITE_P(, ScalarFormsTest, RandomVectorTest::Targets());

TEST_P(ScalarFormsTest, Casts) {
  const std::vector<Type> types = {kBool,
                                   kInt2,
                                   kInt4,
                                   kInt8,
                                   kFloat4,
                                   kFloat8,
                                   kNumeric,
                                   Type::Decimal(5, 2),
                                   Type::Decimal(18, 0),
                                   Type::Decimal(38, 10),
                                   Type::Decimal(60, 20),
                                   Type::Decimal(9, -2),
                                   kText,
                                   Type::Varchar(4),
                                   WithModifiers(kBpchar, {6}),
                                   kDate,
                                   kTimestamp,
                                   {kTimestampTz, 0},
                                   kInterval};
  for (const Type& from : types) {
    for (const Type& to : types) {
      const std::optional<CastContext> least = CastContextOf(from, to);
      for (int trial = 0; least && trial < 5; ++trial) {
        const CastContext context = OneIn(2) ? *least : CastContext::kExplicit;
        std::shared_ptr<void> cache;
        Compare(CastFunction(from, to, context), {from}, to, {Column(from, 1 + Below(9))}, cache);
      }
    }
  }
}

TEST_P(ScalarFormsTest, Functions) {
  for (const char* name :
       {"abs",  "round",      "trunc",  "floor",     "ceil",    "sign",    "&",
        "<<",   "upper",      "lower",  "left",      "right",   "substr",  "btrim",
        "lpad", "split_part", "strpos", "replace",   "reverse", "age",     "justify_interval",
        "sqrt", "ln",         "log",    "translate", "gcd",     "overlay", "date_bin"}) {
    for (const ScalarFunction* function : FunctionRegistry::Get().Scalars(name)) {
      // Random bytes are no values of these types.
      if (function->result.id == kBit || function->arguments[0].id == kInet) continue;
      for (int trial = 0; trial < 12; ++trial) {
        const size_t rows = 1 + Below(9);
        std::vector<Values> columns;
        for (const Type& type : function->arguments) {
          const bool is_count = type.id == kInt4 && !columns.empty();
          columns.push_back(is_count ? Integers(Pick<int>({-2, 0, 1, 4}), Pick<int>({1, 5}), rows)
                                     : Column(type, rows));
        }
        std::shared_ptr<void> cache;
        Compare(*function, function->arguments, function->result, columns, cache);
      }
    }
  }
}

TEST_P(ScalarFormsTest, GreatestAndLeast) {
  for (int trial = 0; trial < 100; ++trial) {
    const Type type = Pick<Type>({kBool, kInt4, kInt8, kNumeric});
    const auto& function =
        FunctionRegistry::Get().Scalar(OneIn(2) ? "greatest" : "least", {kAnyElement});
    std::shared_ptr<void> cache;
    Compare(function, {type, type, type}, type, {Column(type, 9), Column(type, 9), Column(type, 9)},
            cache);
  }
}

// The estimates in SIMD give every digit that GMP does.
TEST_P(ScalarFormsTest, RootsLogarithmsAndPowers) {
  const auto decimals = [&](int64_t limit, int scale) {
    Values values(24);
    for (Value& value : values)
      value = Value(Numeric(OneIn(8) ? PowerOfTen(scale) + Below(3) : 1 + Below(limit), scale));
    return values;
  };
  for (int trial = 0; trial < 30; ++trial) {
    const Values wide =
        decimals(Pick<int64_t>({30, 100'000, 1'000'000'000'000'000}), Pick<int>({0, 2, 5, 14}));
    const Values small = decimals(Pick<int64_t>({30, 3000}), Pick<int>({2, 3}));
    const auto compare = [&](const char* name, const std::vector<Values>& columns) {
      const FunctionRegistry& registry = FunctionRegistry::Get();
      const ScalarFunction& function = columns.size() == 1
                                           ? registry.Scalar(name, {kNumeric})
                                           : registry.Scalar(name, {kNumeric, kNumeric});
      std::shared_ptr<void> cache;
      Compare(function, function.arguments, kNumeric, columns, cache);
    };
    for (const char* name : {"sqrt", "ln", "log"}) compare(name, {wide});
    for (const char* name : {"power", "log", "/", "%"}) compare(name, {wide, small});
    compare("exp", {small});
    compare("power", {wide, Values(wide.size(), Value(Numeric(1 + Below(6), 0)))});
  }
}

// A single infinity sends the whole batch down the path that checks each row.
TEST_P(ScalarFormsTest, UsualTimestampsAgreeWithCheckedOnes) {
  const auto compare = [&](const char* name, std::initializer_list<TypeId> types, size_t place,
                           const Value& other) {
    const ScalarFunction& function = FunctionRegistry::Get().Scalar(name, types);
    Values timestamps = Integers(Pick<int64_t>({-70'000'000'000'000'000, -2'000'000'000'000, 0}),
                                 4'000'000'000'000, 200);
    const auto run = [&] {
      std::vector<Vector> arguments(
          2, Vector::Constant(function.arguments[1 - place], other, timestamps.size()));
      arguments[place] = Vector::FromValues(kTimestamp, timestamps);
      std::shared_ptr<void> cache;
      return Run(function, function.arguments, function.result, arguments, cache);
    };
    const Vector usual = run();
    timestamps.push_back(Int(INT64_MAX));
    const Vector checked = run();
    Values expected(usual.size);
    for (size_t row = 0; row < usual.size; ++row)
      expected[row] = checked.ValueAt(function.result, row);
    EXPECT_TRUE(Holds(usual, function.result, expected)) << name;
  };
  for (const char* unit :
       {"milliseconds", "second", "minute", "hour", "day", "week", "quarter", "century"}) {
    compare("extract", {kText, kTimestamp}, 1, Text(unit));
    compare("date_trunc", {kText, kTimestamp}, 1, Text(unit));
  }
  for (const Interval step : {Interval{5}, Interval{-7, 3}, Interval{1, -40, 13}}) {
    compare(OneIn(2) ? "+" : "-", {kTimestamp, kInterval}, 0, Value(step));
  }
}

// One cache serves all the calls, whose range of dates and whose unit change.
TEST_P(ScalarFormsTest, TablesOfDatesFollowTheirInput) {
  const ScalarFunction& extract = FunctionRegistry::Get().Scalar("extract", {kText, kDate});
  std::shared_ptr<void> cache;
  for (const char* unit : {"day", "year", "hour", "week"}) {
    for (const int64_t first : {0, 0, -30, 0, 20, 1'000'000, 0}) {
      Values dates = Integers(first, 30, 90);
      if (OneIn(6)) dates.back() = Int(INT32_MAX);
      Compare(extract, extract.arguments, kNumeric, {Values(90, Text(unit)), dates}, cache);
    }
  }
}

}  // namespace
}  // namespace threescore
