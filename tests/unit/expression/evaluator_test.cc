// Random expressions over vectors of every form, against an interpreter of one row at a time.
#include "engine/expression/evaluator.h"

#include "engine/base/serial.h"
#include "engine/functions/registry.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using enum TypeId;

const Environment kEnvironment;

ExprPtr Call(std::string_view name, const ExprPtr& a, const ExprPtr& b) {
  const auto& function = FunctionRegistry::Get().Scalar(name, {a->type.id, b->type.id});
  return MakeCall(function, {a, b}, function.result);
}

Value Interpret(const Expr& expr, const Values& row);

Value InterpretCompare(const Expr& expr, const Value& a, const Value& b) {
  const int order = CompareValues(expr.arguments[0]->type, a, b);
  if (expr.op == CompareOp::kNotDistinct) return Value::Bool(order == 0);
  if (a.is_null() || b.is_null()) return {};
  const std::array truths = {order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0};
  return Value::Bool(truths[static_cast<size_t>(expr.op)]);
}

// Stops at the first term that is `decisive`.
Value InterpretTerms(size_t first, size_t end, bool decisive, const auto& term) {
  Value result = Value::Bool(!decisive);
  for (size_t i = first; i < end; ++i) {
    Value value = term(i);
    if (value.IdenticalTo(Value::Bool(decisive))) return value;
    if (value.is_null()) result = {};
  }
  return result;
}

Value InterpretCall(const Expr& expr, const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return {};
  const std::vector types = {expr.arguments[0]->type, expr.arguments[1]->type};
  const std::vector arguments = {Vector::FromValues(types[0], {&a, 1}),
                                 Vector::FromValues(types[1], {&b, 1})};
  std::shared_ptr<void> cache;
  return expr.function->run({arguments, types, expr.type, 1, nullptr, kEnvironment, cache})
      .ValueAt(expr.type, 0);
}

Value Interpret(const Expr& expr, const Values& row) {
  const auto argument = [&](size_t i) { return Interpret(*expr.arguments[i], row); };
  const size_t count = expr.arguments.size();
  switch (expr.kind) {
    case ExprKind::kColumn:
      return row[expr.column];
    case ExprKind::kCall:
      return InterpretCall(expr, argument(0), argument(1));
    case ExprKind::kCompare:
      return InterpretCompare(expr, argument(0), argument(1));
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return InterpretTerms(0, count, expr.kind == ExprKind::kOr, argument);
    case ExprKind::kIn:
      return InterpretTerms(1, count, true, [&, sought = argument(0)](size_t i) {
        return InterpretCompare(expr, sought, argument(i));
      });
    case ExprKind::kNot: {
      const Value truth = argument(0);
      return truth.is_null() ? truth : Value::Bool(truth.integer() == 0);
    }
    case ExprKind::kIsNull:
      return Value::Bool(argument(0).is_null());
    case ExprKind::kCase:
      for (size_t i = 0; i + 1 < count; i += 2) {
        if (argument(i).IdenticalTo(Value::Bool(true))) return argument(i + 1);
      }
      return argument(count - 1);
    case ExprKind::kCoalesce:
      for (size_t i = 0; i < count; ++i) {
        if (Value value = argument(i); !value.is_null()) return value;
      }
      return {};
    default:
      return expr.value;
  }
}

class EvaluatorTest : public RandomVectorTest {
 protected:
  // Two columns for each of two types, and two of booleans.
  void NewTable() {
    types_ = {Pick(SampleTypes()), Pick<Type>({kInt4, kNumeric, kText}), kBool};
    types_ = {types_[0], types_[1], types_[2], types_[0], types_[1], types_[2]};
    made_.clear();
    NewRows();
  }

  void NewRows() {
    batch_ = Batch(RandomRows());
    rows_.assign(batch_.rows(), {});
    for (const Type& type : types_) {
      const Values values = RandomValues(type, batch_.rows());
      batch_.AddColumn(InRandomForm(type, values));
      for (size_t i = 0; i < values.size(); ++i) rows_[i].push_back(values[i]);
    }
  }

  ExprPtr RandomConstant(size_t column) {
    const Type& type = types_[column];
    return MakeConstant(OneIn(3) ? RandomValues(type, 1)[0] : Pick(rows_)[column], type);
  }

  ExprPtr RandomPredicate(int depth) {
    const size_t column = Below(types_.size());
    const ExprPtr operand = RandomExpr(column, depth - 1);
    const auto compare = [&](const ExprPtr& other) {
      return MakeCompare(static_cast<CompareOp>(Below(7)), operand, other);
    };
    std::vector<ExprPtr> items = {operand};
    switch (Below(8)) {
      case 0:
        return MakeAnd(
            {RandomExpr(2, depth - 1), RandomExpr(2, depth - 1), RandomExpr(2, depth - 1)});
      case 1:
        return MakeOr({RandomExpr(2, depth - 1), RandomExpr(2, depth - 1)});
      case 2:
        return OneIn(2) ? MakeNot(RandomExpr(2, depth - 1)) : MakeIsNull(operand);
      case 3:
        for (auto n = Pick<int>({1, 3, 40}); n > 0; --n) items.push_back(RandomConstant(column));
        return MakeIn(std::move(items));
      case 4:
        return MakeAnd({compare(RandomConstant(column)), compare(RandomConstant(column))});
      case 5:
        if (operand->type.id != kText) return compare(RandomConstant(column));
        return Call("~~", operand, MakeConstant(Text(Pick<std::string>({"%a%", "b%"})), kText));
      default:
        return compare(RandomExpr(column, depth - 1));
    }
  }

  // Of the type of `column`.
  ExprPtr RandomExpr(size_t column, int depth) {
    const Type& type = types_[column];
    const auto part = [&] { return RandomExpr(column, depth - 1); };
    if (depth <= 0 || OneIn(5)) {
      if (!made_.empty() && OneIn(4) && made_.back()->type == type) return made_.back();
      return OneIn(4) ? RandomConstant(column) : MakeColumn(column % 3 + 3 * Below(2), type);
    }
    ExprPtr expr;
    if (type.id == kBool && !OneIn(6)) {
      expr = RandomPredicate(depth);
    } else if ((type.id == kInt4 || type.id == kNumeric || type.id == kText) && OneIn(2)) {
      const ExprPtr left = part();
      expr = Call(type.id == kText ? "||" : Pick<std::string>({"+", "*", "/"}), left, part());
    } else if (OneIn(3)) {
      expr = MakeCoalesce({part(), part(), part()}, type);
    } else {
      expr = MakeCase({RandomExpr(2, depth - 1), part(), RandomExpr(2, depth - 1), part(), part()},
                      type);
    }
    return made_.emplace_back(expr);
  }

  // Nullopt if some row fails.
  std::optional<Values> Expected(const Expr& expr) const {
    Values values;
    try {
      for (const Values& row : rows_) values.push_back(Interpret(expr, row));
    } catch (const SqlError&) {
      return std::nullopt;
    }
    return values;
  }

  const std::vector<ColumnId> input_ = {0, 1, 2, 3, 4, 5};
  std::vector<Type> types_;
  std::vector<Values> rows_;
  Batch batch_;
  std::vector<ExprPtr> made_;
};
INSTANTIATE_TEST_SUITE_P(Targets, EvaluatorTest, RandomVectorTest::Targets());

TEST_P(EvaluatorTest, AgreesWithTheInterpreter) {
  int compared = 0;
  for (int round = 0; round < 240; ++round) {
    NewTable();
    const ExprPtr expr = RandomExpr(Below(types_.size()), 1 + round % 3);
    Evaluator evaluator({&expr, 1}, input_, kEnvironment);
    for (int batch = 0; batch < 2; ++batch, NewRows()) {
      if (const std::optional<Values> expected = Expected(*expr)) {
        ASSERT_TRUE(Holds(evaluator.Evaluate(batch_)[0], expr->type, *expected)) << round;
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 360);
}

TEST_P(EvaluatorTest, FilterAgreesWithTheInterpreter) {
  for (int round = 0; round < 150; ++round) {
    NewTable();
    const ExprPtr predicate = MakeAnd({RandomPredicate(1), RandomPredicate(2), RandomPredicate(1)});
    RowFilter filter(predicate, input_, kEnvironment);
    for (int batch = 0; batch < 2; ++batch, NewRows()) {
      const std::optional<Values> truths = Expected(*predicate);
      if (!truths) continue;
      std::vector<uint32_t> expected;
      for (size_t i = 0; i < truths->size(); ++i) {
        if ((*truths)[i].IdenticalTo(Value::Bool(true))) expected.push_back(i);
      }
      const Selection kept = filter.Matches(batch_);
      ASSERT_EQ(std::vector(kept.rows(), kept.rows() + kept.size()), expected) << round;
    }
  }
}

TEST_P(EvaluatorTest, ExpressionsSurviveAMove) {
  for (int round = 0; round < 30; ++round) {
    NewTable();
    const ExprPtr expr = RandomExpr(Below(types_.size()), 3);
    ByteWriter writer;
    writer.Write(expr);
    const auto moved = ByteReader(writer.bytes()).Read<ExprPtr>();
    ASSERT_TRUE(SameExpr(*expr, *moved));
    ASSERT_EQ(HashExpr(*expr), HashExpr(*moved));
  }
}

Vector EvaluateOn(const ExprPtr& expr, const Vector& column) {
  const ColumnId id = 0;
  return Evaluator({&expr, 1}, {&id, 1}, kEnvironment).Evaluate(Batch(column.size, {column}))[0];
}

TEST(Evaluator, OnlyRowsThatReachABranchCanFailInIt) {
  const ExprPtr x = MakeColumn(0, kInt4), zero = MakeConstant(Int(0), kInt4);
  const ExprPtr risky = Call("+", x, MakeConstant(Int(INT32_MAX), kInt4));
  const Vector column = Vector::FromValues(kInt4, Values{Int(-1), Int(1)});
  const auto guarded = [&](CompareOp op) {
    return MakeCase({MakeCompare(op, x, zero), risky, zero}, kInt4);
  };
  EXPECT_TRUE(
      Holds(EvaluateOn(guarded(CompareOp::kLess), column), kInt4, {Int(INT32_MAX - 1), Int(0)}));
  EXPECT_THROW(EvaluateOn(guarded(CompareOp::kGreater), column), SqlError);
}

TEST(Evaluator, AnUnusedDictionaryEntryRaisesNoError) {
  Vector coded = Vector::FromValues(kInt4, Values{Int(0), Int(0), Int(0)});
  coded.dictionary =
      std::make_shared<Vector>(Vector::FromValues(kText, Values{Text("7"), Text("seven")}));
  const ExprPtr cast = MakeCast(MakeColumn(0, kText), kInt4, CastContext::kExplicit);
  EXPECT_TRUE(Holds(EvaluateOn(cast, coded), kInt4, {Int(7), Int(7), Int(7)}));
}

TEST(Evaluator, StringsOfACodedColumnStayCoded) {
  Vector coded = Vector::FromValues(kInt4, Values{Int(1), Int(0), Int(1)});
  coded.dictionary =
      std::make_shared<Vector>(Vector::FromValues(kText, Values{Text("a"), Text("b")}));
  const Vector result =
      EvaluateOn(Call("||", MakeColumn(0, kText), MakeConstant(Text("!"), kText)), coded);
  EXPECT_EQ(result.data, coded.data);
  EXPECT_TRUE(Holds(result, kText, {Text("b!"), Text("a!"), Text("b!")}));
}

TEST(Evaluator, LooksUpLongLists) {
  for (const int64_t stride : {3, 1'000'003}) {
    std::vector<ExprPtr> arguments = {MakeColumn(0, kInt8)};
    for (int64_t i = 0; i < 100'000; ++i) arguments.push_back(MakeConstant(Int(i * stride), kInt8));
    const Values sought = {Int(-stride), Int(0), Int(1), Int(99'999 * stride),
                           Int(100'000 * stride)};
    EXPECT_TRUE(Holds(EvaluateOn(MakeIn(std::move(arguments)), Vector::FromValues(kInt8, sought)),
                      kBool, {Int(0), Int(1), Int(0), Int(1), Int(0)}));
  }
}

}  // namespace
}  // namespace threescore
