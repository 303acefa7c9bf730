// The aggregates' signatures, and how each splits into partial, combining and finishing steps.
#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/numeric_operators.h"
#include "engine/functions/rowwise.h"
#include "engine/types/numeric_math.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

using enum TypeId;
using Make = AccumulatorPtr (*)(std::span<const Type>);
using Part = AggregateFunction::Part;

// Runs the partial aggregates of one that has a finishing step, and then that step.
class Composite final : public Accumulator {
 public:
  Composite(const AggregateFunction& function, std::span<const Type> types) : function_(function) {
    for (const Part& part : function.parts) parts_.push_back(part.partial->make(types));
  }

  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    for (const AccumulatorPtr& part : parts_) part->Update(arguments, groups);
  }

  Vector Finish(size_t group_count) override {
    std::vector<Vector> results;
    Mask nulls;
    for (const AccumulatorPtr& part : parts_) {
      nulls = OrMasks(nulls, results.emplace_back(part->Finish(group_count)).nulls, group_count);
    }
    const ScalarFunction& finish = *function_.finish;
    if (group_count == 0) return Vector::FromValues(finish.result, {});
    std::shared_ptr<void> cache;
    return WithNulls(finish.run({results, finish.arguments, finish.result, group_count, nulls.get(),
                                 Environment(), cache}),
                     nulls);
  }

  size_t MemoryBytes() const override {
    size_t bytes = 0;
    for (const AccumulatorPtr& part : parts_) bytes += part->MemoryBytes();
    return bytes;
  }

 private:
  const AggregateFunction& function_;
  std::vector<AccumulatorPtr> parts_;
};

AccumulatorPtr MakeComposite(std::string_view name, std::span<const Type> types) {
  return std::make_unique<Composite>(FunctionRegistry::Get().Aggregate(name, {types[0].id}), types);
}

AccumulatorPtr MakeAverage(std::span<const Type> types) { return MakeComposite("avg", types); }

template <SumResult kResult>
AccumulatorPtr ExactSumTo(std::span<const Type>) {
  return MakeExactSum(kResult);
}

template <TypeId kResult>
AccumulatorPtr FloatSumTo(std::span<const Type>) {
  return MakeFloatSum(kResult);
}

template <bool kLeast>
AccumulatorPtr ExtremeOf(std::span<const Type> types) {
  return MakeExtreme(types[0], kLeast);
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

template <Spread kSpread>
std::optional<Numeric> ExactSpread(const Numeric& sum, const Numeric& squares, int64_t count) {
  const int64_t divisor = kSpread.of_sample ? count - 1 : count;
  if (divisor == 0) return std::nullopt;
  if (!sum.is_finite()) return Numeric::NaN();
  const Numeric numerator = Numeric(count, 0) * squares - sum * sum;
  if (numerator.sign() <= 0) return Numeric();
  Numeric variance = numerator / Numeric(Int128{count} * divisor, 0);
  if (!kSpread.square_root) return variance;
  // The root gets the variance's scale; with these digits to spare, rounding twice is harmless.
  return Sqrt(variance.Round(2 * variance.scale() + kMaxFastDigits)).Round(variance.scale());
}

template <Spread kSpread>
constexpr std::string_view kSpreadName =
    kSpread.square_root ? (kSpread.of_sample ? "stddev_samp" : "stddev_pop")
                        : (kSpread.of_sample ? "var_samp" : "var_pop");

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
                               Make make, const AggregateFunction* combine = nullptr) {
    AggregateFunction& function = Add(name, std::move(arguments), result, make);
    function.parts = {{&function, combine != nullptr ? combine : &function}};
    return function;
  }

  static AggregateFunction& Hide(AggregateFunction& function) {
    function.internal = true;
    return function;
  }

  void AddComposite(std::string_view name, TypeId argument, Make make, std::vector<Part> parts,
                    Vector (*finish)(const Call&), TypeId result) {
    ScalarFunction step{{.name = "finish_" + std::string(name), .result = result, .internal = true},
                        finish};
    for (const Part& part : parts) step.arguments.push_back(part.combine->result);
    AggregateFunction& function = Add(name, {argument}, result, make);
    function.parts = std::move(parts);
    function.finish = &registry_.Add(std::move(step));
  }

  Part PartOf(std::string_view name, TypeId argument) const {
    return registry_.Aggregate(name, {argument}).parts.front();
  }

  void AddCounts() {
    AggregateFunction& combine =
        Hide(AddSimple("sum_of_counts", {kInt8}, kInt8, ExactSumTo<SumResult::kBigintOrZero>));
    combine.empty_result = Value(int64_t{0});
    AddSimple("count", {}, kInt8, MakeCount, &combine).empty_result = combine.empty_result;
    AddSimple("count", {kAny}, kInt8, MakeCount, &combine).empty_result = combine.empty_result;
  }

  void AddSumsAndAverages() {
    const Make to_numeric = ExactSumTo<SumResult::kNumeric>;
    const Make to_bigint = ExactSumTo<SumResult::kBigint>;
    const auto& numerics = AddSimple("sum", {kNumeric}, kNumeric, to_numeric);
    const auto& bigints = Hide(AddSimple("sum_as_bigint", {kInt8}, kInt8, to_bigint));
    const auto& doubles = AddSimple("sum", {kFloat8}, kFloat8, FloatSumTo<kFloat8>);
    AddSimple("sum", {kInt2}, kInt8, to_bigint, &bigints);
    AddSimple("sum", {kInt4}, kInt8, to_bigint, &bigints);
    AddSimple("sum", {kInt8}, kNumeric, to_numeric, &numerics);
    AddSimple("sum", {kFloat4}, kFloat4, FloatSumTo<kFloat4>);
    AddSimple("sum", {kInterval}, kInterval, MakeIntervalSum);
    Hide(AddSimple("sum_as_double", {kFloat4}, kFloat8, FloatSumTo<kFloat8>, &doubles));

    const auto average = [&](std::string_view sum, TypeId type, auto finish, TypeId result) {
      AddComposite("avg", type, MakeAverage, {PartOf(sum, type), PartOf("count", kAny)}, finish,
                   result);
    };
    for (const TypeId type : kExactTypes) average("sum", type, ExactAverage, kNumeric);
    average("sum_as_double", kFloat4, Rowwise<FloatAverage>, kFloat8);
    average("sum", kFloat8, Rowwise<FloatAverage>, kFloat8);
    average("sum", kInterval, IntervalAverage, kInterval);
  }

  void AddExtremes() {
    for (const TypeId type : {kInt2, kInt4, kInt8, kOid, kFloat4, kFloat8, kNumeric, kText, kBpchar,
                              kDate, kTime, kTimestamp, kTimestampTz, kInterval, kArray}) {
      AddSimple("min", {type}, type, ExtremeOf<true>);
      AddSimple("max", {type}, type, ExtremeOf<false>);
    }
    AddSimple("bool_and", {kBool}, kBool, ExtremeOf<true>);
    AddSimple("every", {kBool}, kBool, ExtremeOf<true>);
    AddSimple("bool_or", {kBool}, kBool, ExtremeOf<false>);
  }

  template <Spread kSpread>
  void AddSpread(std::string_view name = kSpreadName<kSpread>) {
    const Make exact = [](std::span<const Type> types) {
      return MakeComposite(kSpreadName<kSpread>, types);
    };
    const Make inexact = [](std::span<const Type>) { return MakeFloatSpread(kSpread); };
    for (const TypeId type : kExactTypes) {
      // Integers are summed as numerics, so that one finishing step serves all.
      AddComposite(
          name, type, exact,
          {PartOf("sum_as_numeric", type), PartOf("sum_of_squares", type), PartOf("count", kAny)},
          Rowwise<ExactSpread<kSpread>>, kNumeric);
    }
    for (const TypeId type : {kFloat4, kFloat8}) Add(name, {type}, kFloat8, inexact);
  }

  void AddSpreads() {
    const AggregateFunction* combine = PartOf("sum", kNumeric).combine;
    for (const TypeId type : kExactTypes) {
      Hide(AddSimple("sum_as_numeric", {type}, kNumeric, ExactSumTo<SumResult::kNumeric>, combine));
      Hide(AddSimple("sum_of_squares", {type}, kNumeric, MakeSumOfSquares, combine));
    }
    AddSpread<Spread{.of_sample = false, .square_root = false}>();
    AddSpread<Spread{.of_sample = false, .square_root = true}>();
    AddSpread<Spread{.of_sample = true, .square_root = false}>();
    AddSpread<Spread{.of_sample = true, .square_root = true}>();
    AddSpread<Spread{.of_sample = true, .square_root = false}>("variance");
    AddSpread<Spread{.of_sample = true, .square_root = true}>("stddev");
  }

  static constexpr std::array kExactTypes = {kInt2, kInt4, kInt8, kNumeric};

  FunctionRegistry& registry_;
};

}  // namespace

void RegisterAggregateFunctions(FunctionRegistry& registry) { Registrar(registry).AddAll(); }

}  // namespace threescore
