// The aggregates' signatures, and how each splits into partial, combining and finishing steps.
#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/numeric_operators.h"
#include "engine/functions/rowwise.h"
#include "engine/functions/windows/frame_aggregates.h"
#include "engine/types/numeric_math.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

using enum TypeId;
using Make = AccumulatorPtr (*)(std::span<const Type>);
using Part = AggregateFunction::Part;

template <SumResult kResult>
AccumulatorPtr ExactSumTo(std::span<const Type>) {
  return MakeExactSum(kResult);
}

template <TypeId kResult>
AccumulatorPtr FloatSumTo(std::span<const Type>) {
  return MakeFloatSum(kResult);
}

template <bool kIsLeast>
AccumulatorPtr ExtremeOf(std::span<const Type> types) {
  return MakeExtreme(types[0], kIsLeast);
}

// The finishing steps. Where the count is 0 the sum is NULL, so they never divide by it.

Vector ExactAverage(const Call& call) {
  return DivideNumerics(call.arguments[0], call.arguments[1], call.nulls);
}

double FloatAverage(double sum, int64_t count) { return sum / static_cast<double>(count) + 0.0; }

double ToFloat(int64_t count) { return static_cast<double>(count); }

Vector IntervalAverage(const Call& call) {
  const ScalarFunction& divide = FunctionRegistry::Get().Scalar("/", {kInterval, kFloat8});
  Call step = call;
  step.arguments = call.arguments.last(1);
  const std::array arguments = {call.arguments[0], Rowwise<ToFloat>(step)};
  step.arguments = arguments;
  step.argument_types = divide.arguments;
  return divide.run(step);
}

// With more decimals, a numeric's square is rounded.
constexpr int kMaxSquaredScale = 8191;

template <Spread kSpread>
std::optional<Numeric> ExactSpread(const Numeric& sum, const Numeric& squares, int64_t count) {
  const int64_t divisor = kSpread.of_sample ? count - 1 : count;
  if (divisor == 0) return std::nullopt;
  if (!sum.is_finite()) return Numeric::NaN();
  if (sum.scale() > kMaxSquaredScale) {
    throw NotSupported(
        fmt::format("the variance of numbers with over {} decimals", kMaxSquaredScale));
  }
  const Numeric numerator = Numeric(count, 0) * squares - sum * sum;
  if (numerator.sign() <= 0) return Numeric();
  Numeric variance = numerator / Numeric(Int128{count} * divisor, 0);
  return kSpread.square_root ? SqrtToScale(variance, variance.scale()) : variance;
}

// How to compute an aggregate for groups, and over frames.
struct Method {
  Make make;
  Vector (*over)(const WindowRows&);
};

constexpr Method kCount{MakeCount, CountOverFrames};
template <SumResult kResult>
constexpr Method kExactSum{ExactSumTo<kResult>, ExactSumOverFrames};
template <TypeId kResult>
constexpr Method kFloatSum{FloatSumTo<kResult>, FloatSumOverFrames};
constexpr Method kLeast{ExtremeOf<true>, LeastOverFrames},
    kGreatest{ExtremeOf<false>, GreatestOverFrames};

class Registrar {
 public:
  explicit Registrar(FunctionRegistry& registry) : registry_(registry) {}

  void AddAll() {
    AddCounts();
    AddSumsAndAverages();
    AddExtremes();
    AddSpreads();
    for (const TypeId type : {kText, kBytea}) Add("string_agg", {type, type}, type, MakeStringAgg);
  }

 private:
  AggregateFunction& Add(std::string_view name, std::vector<Type> arguments, TypeId result,
                         Make make) {
    return registry_.Add(
        AggregateFunction{{std::string(name), std::move(arguments), result}, make});
  }

  // One that is its own partial step. Without `combine` it is its own combining step too.
  AggregateFunction& AddSimple(std::string_view name, std::vector<Type> arguments, TypeId result,
                               Method method, const AggregateFunction* combine = nullptr) {
    AggregateFunction& function = Add(name, std::move(arguments), result, method.make);
    function.over = method.over;
    function.parts = {{&function, combine != nullptr ? combine : &function}};
    return function;
  }

  static AggregateFunction& Hide(AggregateFunction& function) {
    function.internal = true;
    return function;
  }

  Part PartOf(std::string_view name, TypeId argument) const {
    return registry_.Aggregate(name, {argument}).parts.front();
  }

  void AddCounts() {
    AggregateFunction& combine =
        Hide(AddSimple("sum_of_counts", {kInt8}, kInt8, kExactSum<SumResult::kBigintOrZero>));
    combine.empty_result = Value(int64_t{0});
    AddSimple("count", {}, kInt8, kCount, &combine).empty_result = combine.empty_result;
    AddSimple("count", {kAny}, kInt8, kCount, &combine).empty_result = combine.empty_result;
  }

  void AddSumsAndAverages() {
    const Method to_numeric = kExactSum<SumResult::kNumeric>;
    const Method to_bigint = kExactSum<SumResult::kBigint>;
    const auto& numerics = AddSimple("sum", {kNumeric}, kNumeric, to_numeric);
    const auto& bigints = Hide(AddSimple("sum_as_bigint", {kInt8}, kInt8, to_bigint));
    const auto& doubles = AddSimple("sum", {kFloat8}, kFloat8, kFloatSum<kFloat8>);
    AddSimple("sum", {kInt2}, kInt8, to_bigint, &bigints);
    AddSimple("sum", {kInt4}, kInt8, to_bigint, &bigints);
    AddSimple("sum", {kInt8}, kNumeric, to_numeric, &numerics);
    AddSimple("sum", {kFloat4}, kFloat4, kFloatSum<kFloat4>);
    AddSimple("sum", {kInterval}, kInterval, {MakeIntervalSum, IntervalSumOverFrames});
    Hide(AddSimple("sum_as_double", {kFloat4}, kFloat8, kFloatSum<kFloat8>, &doubles));

    const auto average = [&](std::string_view sum, TypeId type, auto finish, TypeId result) {
      AddComposite(registry_, {"avg", {type}, result}, {PartOf(sum, type), PartOf("count", kAny)},
                   finish);
    };
    for (const TypeId type : kExactTypes) average("sum", type, ExactAverage, kNumeric);
    average("sum_as_double", kFloat4, Rowwise<FloatAverage>, kFloat8);
    average("sum", kFloat8, Rowwise<FloatAverage>, kFloat8);
    average("sum", kInterval, IntervalAverage, kInterval);
  }

  void AddExtremes() {
    for (const TypeId type :
         {kInt2, kInt4, kInt8, kOid, kFloat4, kFloat8, kNumeric, kText, kBpchar, kDate, kTime,
          kTimeTz, kTimestamp, kTimestampTz, kInterval, kArray, kEnum, kInet, kTid}) {
      AddSimple("min", {type}, type, kLeast);
      AddSimple("max", {type}, type, kGreatest);
    }
    AddSimple("bool_and", {kBool}, kBool, kLeast);
    AddSimple("every", {kBool}, kBool, kLeast);
    AddSimple("bool_or", {kBool}, kBool, kGreatest);
  }

  template <Spread kSpread>
  void AddSpread(const char* name) {
    for (const TypeId type : kExactTypes) {
      // Integers are summed as numerics, so that one finishing step serves all.
      AddComposite(
          registry_, {name, {type}, kNumeric},
          {PartOf("sum_as_numeric", type), PartOf("sum_of_squares", type), PartOf("count", kAny)},
          Rowwise<ExactSpread<kSpread>>);
    }
  }

  void AddSpreads() {
    const AggregateFunction* combine = PartOf("sum", kNumeric).combine;
    for (const TypeId type : kExactTypes) {
      Hide(AddSimple("sum_as_numeric", {type}, kNumeric, kExactSum<SumResult::kNumeric>, combine));
      Hide(AddSimple("sum_of_squares", {type}, kNumeric, {MakeSumOfSquares, SumOfSquaresOverFrames},
                     combine));
    }
    AddSpread<Spread{.of_sample = false, .square_root = false}>("var_pop");
    AddSpread<Spread{.of_sample = false, .square_root = true}>("stddev_pop");
    AddSpread<Spread{.of_sample = true, .square_root = false}>("var_samp");
    AddSpread<Spread{.of_sample = true, .square_root = true}>("stddev_samp");
    AddSpread<Spread{.of_sample = true, .square_root = false}>("variance");
    AddSpread<Spread{.of_sample = true, .square_root = true}>("stddev");
  }

  static constexpr std::array kExactTypes = {kInt2, kInt4, kInt8, kNumeric};

  FunctionRegistry& registry_;
};

}  // namespace

void RegisterAggregateFunctions(FunctionRegistry& registry) {
  Registrar(registry).AddAll();
  RegisterFloatStatistics(registry);
  RegisterBitwiseAggregates(registry);
  RegisterOrderedSetAggregates(registry);
  RegisterApproxCountDistinct(registry);
}

}  // namespace threescore
