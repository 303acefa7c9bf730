// generate_series, of integers, numerics and timestamps.
#include <algorithm>

#include "engine/functions/datetime.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Arguments = std::span<const Value>;

void RequireStep(bool not_zero) {
  if (!not_zero) throw SqlError(SqlState::kInvalidParameterValue, "step size cannot equal zero");
}

// Of a step that is not zero.
Int128 CountSteps(Int128 first, Int128 last, Int128 step) {
  return (step > 0 ? first > last : first < last) ? 0 : (last - first) / step + 1;
}

// Counts its rows beforehand, so that it never steps beyond the type's range.
class EvenSeries : public RowGenerator {
 public:
  EvenSeries(int64_t first, int64_t last, int64_t step)
      : next_(first), step_(step), left_(CountSteps(first, last, step)) {}

  std::optional<Vector> Next(size_t max_rows) override {
    if (left_ == 0) return std::nullopt;
    const auto rows = static_cast<size_t>(std::min<Int128>(max_rows, left_));
    const auto first = static_cast<int64_t>(next_);
    const auto last = static_cast<int64_t>(next_ + Int128{step_} * (rows - 1));
    const IntRange bounds{std::min(first, last), std::max(first, last)};
    Vector result = Vector::Allocate(NarrowestLayout(bounds), rows);
    result.bounds = bounds;
    VisitInteger(result.layout, [&]<typename T>(T) {
      ForEachRow(rows, [first, step = step_, out = result.mutable_values<T>()](size_t i) {
        out[i] = static_cast<T>(first + i * step);  // Unsigned, so it may wrap on the way.
      });
    });
    next_ = Int128{last} + step_;
    left_ -= rows;
    return result;
  }

 private:
  Int128 next_;
  int64_t step_;
  Int128 left_;
};

// Each value is made from the one before, as months and display scales require.
template <typename Advance>
class SteppedSeries : public RowGenerator {
 public:
  SteppedSeries(Type type, Arguments arguments, int direction, const Advance& advance)
      : type_(std::move(type)),
        next_(arguments[0]),
        last_(arguments[1]),
        direction_(direction),
        advance_(advance) {}

  std::optional<Vector> Next(size_t max_rows) override {
    std::vector<Value> values;
    while (values.size() < max_rows && direction_ * CompareValues(type_, next_, last_) <= 0) {
      values.push_back(next_);
      next_ = advance_(next_);
    }
    if (values.empty()) return std::nullopt;
    return Vector::FromValues(type_, values);
  }

 private:
  Type type_;
  Value next_, last_;
  int direction_;
  Advance advance_;
};

int64_t IntegerStep(Arguments arguments) {
  return arguments.size() > 2 ? arguments[2].integer() : 1;
}

Numeric NumericStep(Arguments arguments) {
  return arguments.size() > 2 ? arguments[2].numeric() : Numeric(1, 0);
}

std::unique_ptr<RowGenerator> Integers(Arguments arguments, const Type&, const Environment&) {
  const int64_t step = IntegerStep(arguments);
  RequireStep(step != 0);
  return std::make_unique<EvenSeries>(arguments[0].integer(), arguments[1].integer(), step);
}

std::unique_ptr<RowGenerator> Numerics(Arguments arguments, const Type& type, const Environment&) {
  constexpr std::string_view kRoles[] = {"start value", "stop value", "step size"};
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].numeric().is_finite()) continue;
    throw SqlError(SqlState::kInvalidParameterValue, "{} cannot be {}", kRoles[i],
                   arguments[i].numeric().is_nan() ? "NaN" : "infinity");
  }
  const Numeric step = NumericStep(arguments);
  RequireStep(step.sign() != 0);
  const auto advance = [step](const Value& value) { return Value(value.numeric() + step); };
  return std::make_unique<SteppedSeries<decltype(advance)>>(type, arguments, step.sign(), advance);
}

std::unique_ptr<RowGenerator> Timestamps(Arguments arguments, const Type& type,
                                         const Environment& environment) {
  const int64_t first = arguments[0].integer(), last = arguments[1].integer();
  const Interval step = arguments[2].interval();
  RequireStep(step.Span() != 0);
  const bool zoned = type.id == TypeId::kTimestampTz && environment.format.time_zone != "UTC";
  if (step.months == 0 && (step.days == 0 || !zoned) && IsTimestampInRange(first) &&
      IsTimestampInRange(last) && IsTimestampInRange(step.Span())) {
    return std::make_unique<EvenSeries>(first, last, step.Span());
  }
  const auto advance = [step, zone = zoned ? TimeZone::Get(environment.format.time_zone)
                                           : TimeZone()](const Value& value) {
    return Value(AddInterval(value.integer(), step, zone));
  };
  return std::make_unique<SteppedSeries<decltype(advance)>>(type, arguments,
                                                            step.Span() > 0 ? 1 : -1, advance);
}

bool AnyNull(Arguments arguments) { return std::ranges::any_of(arguments, &Value::is_null); }

double EstimateSteps(Arguments arguments, Int128 step) {
  if (step == 0) return 0;
  return static_cast<double>(CountSteps(arguments[0].integer(), arguments[1].integer(), step));
}

double EstimateIntegers(Arguments arguments) {
  return AnyNull(arguments) ? 0 : EstimateSteps(arguments, IntegerStep(arguments));
}

double EstimateTimestamps(Arguments arguments) {
  return AnyNull(arguments) ? 0 : EstimateSteps(arguments, arguments[2].interval().Span());
}

double EstimateNumerics(Arguments arguments) {
  if (AnyNull(arguments) || NumericStep(arguments).sign() == 0) return 0;
  const Numeric steps =
      (arguments[1].numeric() - arguments[0].numeric()).Divide(NumericStep(arguments), 0);
  return std::clamp(steps, Numeric(-1, 0), Numeric(INT64_MAX, 0)).ToDouble() + 1;
}

}  // namespace

void RegisterSeries(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add = [&](std::vector<Type> arguments, auto start, auto estimate) {
    const Type result = arguments[0];
    registry.Add(TableFunction{{"generate_series", std::move(arguments), result}, start, estimate});
  };
  for (const size_t count : {2, 3}) {
    add(std::vector<Type>(count, kInt4), Integers, EstimateIntegers);
    add(std::vector<Type>(count, kInt8), Integers, EstimateIntegers);
    add(std::vector<Type>(count, kNumeric), Numerics, EstimateNumerics);
  }
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    add({type, type, kInterval}, Timestamps, EstimateTimestamps);
  }
}

}  // namespace threescore
