// Arithmetic and LIKE over vectors of every form, against the plainest way to compute one row.
#include "engine/functions/registry.h"
#include "engine/types/utf8.h"
#include "engine/vector/booleans.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using enum TypeId;

// Calls a strict function as the evaluator does.
Vector RunOperator(std::string_view name, TypeId left, const Vector& a, TypeId right,
                   const Vector& b) {
  const ScalarFunction& function = FunctionRegistry::Get().Scalar(name, {left, right});
  const std::array arguments = {a.dictionary ? Flatten(a) : a, b.dictionary ? Flatten(b) : b};
  const Mask nulls = OrMasks(NullRows(a), NullRows(b), a.size);
  std::shared_ptr<void> cache;
  return WithNulls(function.run({arguments, function.arguments, function.result, a.size,
                                 nulls.get(), Environment(), cache}),
                   nulls);
}

// The value, or the SQLSTATE of the error.
std::string Outcome(std::string_view name, TypeId type, std::string_view a, std::string_view b) {
  try {
    const Vector result = RunOperator(name, type, Vector::Constant(type, ParseText(type, a, {}), 1),
                                      type, Vector::Constant(type, ParseText(type, b, {}), 1));
    return Show(FunctionRegistry::Get().Scalar(name, {type, type}).result,
                result.ValueAt(type == kText ? kBool : type, 0));
  } catch (const SqlError& error) {
    return SqlStateCode(error.state());
  }
}

template <typename T>
T Apply(char op, const T& a, const T& b) {
  if (op == '+') return a + b;
  if (op == '-') return a - b;
  if (op == '*') return a * b;
  if (op == '/') return a / b;
  return a % b;
}

Value ComputeRow(char op, TypeId result, const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return {};
  if (result == kNumeric) return Value(Apply(op, a.numeric(), b.numeric()));
  if ((op == '/' || op == '%') && b.integer() == 0) ThrowDivisionByZero();
  const auto exact = Apply<Int128>(op, a.integer(), b.integer());
  if (exact < MinOf(result) || exact > MaxOf(result)) ThrowOutOfRange(result);
  return Int(static_cast<int64_t>(exact));
}

bool IsLike(std::u32string_view text, std::u32string_view pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '%') {
    return IsLike(text, pattern.substr(1)) || (!text.empty() && IsLike(text.substr(1), pattern));
  }
  return !text.empty() && (pattern[0] == '_' || pattern[0] == text[0]) &&
         IsLike(text.substr(1), pattern.substr(1));
}

std::u32string CodePoints(std::string_view text) {
  std::u32string points;
  while (!text.empty()) points += TakeCodePoint(text);
  return points;
}

class OperatorsTest : public RandomVectorTest {};
INSTANTIATE_TEST_SUITE_P(Targets, OperatorsTest, RandomVectorTest::Targets());

TEST_P(OperatorsTest, ExactArithmeticAgreesRowByRow) {
  for (int round = 0; round < 2000; ++round) {
    const char op = "+-*/%"[Below(5)];
    const auto left = Pick<TypeId>({kInt2, kInt4, kInt8, kNumeric, kNumeric});
    const TypeId right = left == kNumeric || op == '%' ? left : Pick<TypeId>({kInt2, kInt4, kInt8});
    const TypeId result = MaxOf(left) >= MaxOf(right) ? left : right;
    const size_t rows = Pick<size_t>({1, 3, 70});
    const Values a = RandomValues(left, rows), b = RandomValues(right, rows);
    const auto run = [&] {
      return RunOperator({&op, 1}, left, InRandomForm(left, a), right, InRandomForm(right, b));
    };
    Values expected;
    try {
      for (size_t i = 0; i < rows; ++i) expected.push_back(ComputeRow(op, result, a[i], b[i]));
    } catch (const SqlError&) {
      ASSERT_THROW(run(), SqlError) << round;
      continue;
    }
    ASSERT_TRUE(Holds(run(), result, expected)) << op << " in round " << round;
  }
}

TEST_P(OperatorsTest, FailsAsPostgresDoes) {
  EXPECT_EQ(Outcome("/", kInt2, "-32768", "-1"), "22003");
  EXPECT_EQ(Outcome("/", kInt8, "-9223372036854775808", "-1"), "22003");
  EXPECT_EQ(Outcome("%", kInt8, "-9223372036854775808", "-1"), "0");
  EXPECT_EQ(Outcome("%", kInt4, "1", "0"), "22012");
  EXPECT_EQ(Outcome("+", kFloat8, "1e308", "1e308"), "22003");
  EXPECT_EQ(Outcome("+", kFloat8, "Infinity", "1"), "Infinity");
  EXPECT_EQ(Outcome("*", kFloat8, "1e-200", "1e-200"), "22003");
  EXPECT_EQ(Outcome("*", kFloat4, "1e30", "1e30"), "22003");
  EXPECT_EQ(Outcome("+", kFloat4, "0.1", "0.2"), "0.3");
  EXPECT_EQ(Outcome("/", kFloat8, "1", "0"), "22012");
  EXPECT_EQ(Outcome("/", kFloat8, "NaN", "0"), "NaN");
  EXPECT_EQ(Outcome("/", kFloat8, "1", "Infinity"), "0");
  EXPECT_EQ(Outcome("/", kNumeric, "1", "3"), "0.33333333333333333333");
}

TEST_P(OperatorsTest, LikeAgreesWithBacktracking) {
  for (int round = 0; round < 200; ++round) {
    std::string pattern = OneIn(2) ? "%" : "";
    for (size_t n = Below(8); n > 0; --n)
      pattern += Pick<std::string>({"a", "b", "é", " ", "%", "_"});
    if (OneIn(2)) pattern += "%";
    const Values texts = RandomValues(kText, OneIn(40) ? 3000 : RandomRows());
    Values expected;
    for (const Value& text : texts) {
      expected.push_back(text.is_null()
                             ? text
                             : Value::Bool(IsLike(CodePoints(text.string()), CodePoints(pattern))));
    }
    const Vector patterns = Vector::Constant(kText, Text(pattern), texts.size());
    ASSERT_TRUE(Holds(RunOperator("~~", kText, InRandomForm(kText, texts), kText,
                                  OneIn(8) ? Expand(patterns) : patterns),
                      kBool, expected))
        << pattern;
  }
}

TEST_P(OperatorsTest, LikeFindsSegmentsAnywhereInLongTexts) {
  const std::string needle = std::string(Pick<size_t>({3, 70}), 'n') + "x";
  Values texts, expected;
  for (size_t place = 0; place < 300; ++place) {
    const bool has = place % 7 != 0;
    texts.push_back(Text("start" + std::string(place, '-') + (has ? needle : "nx") +
                         std::string(Below(200), '-')));
    expected.push_back(Value::Bool(has));
  }
  Vector vector = Vector::FromValues(kText, texts);
  const Vector pattern = Vector::Constant(kText, Text("%start%" + needle + "%"), texts.size());
  for (const bool contiguous : {true, false}) {
    vector.contiguous = contiguous;
    EXPECT_TRUE(Holds(RunOperator("~~", kText, vector, kText, pattern), kBool, expected));
  }
}

TEST_P(OperatorsTest, LikeHasEscapesAndFoldsCase) {
  EXPECT_EQ(Outcome("~~", kText, "50%", "%\\%"), "t");
  EXPECT_EQ(Outcome("~~", kText, "ab", "a\\_"), "f");
  EXPECT_EQ(Outcome("~~", kText, "ab", "a\\"), "22025");
  EXPECT_EQ(Outcome("~~", kText, "a", "a\\"), "f");
  EXPECT_EQ(Outcome("!~~", kText, "ab", "A%"), "t");
  EXPECT_EQ(Outcome("~~*", kText, "École", "éC%"), "t");
}

}  // namespace
}  // namespace threescore
