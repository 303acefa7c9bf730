// Mathematical functions of integers and numerics.
#include <functional>
#include <numeric>

#include "engine/functions/numeric_estimates.h"
#include "engine/functions/numeric_operators.h"
#include "engine/functions/numeric_rounding.h"
#include "engine/functions/parameters.h"
#include "engine/types/limits.h"
#include "engine/types/number_text.h"
#include "engine/types/numeric_math.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Rounding = Numeric::Rounding;

int64_t AbsInteger(int64_t x) {
  if (x == INT64_MIN) ThrowOutOfRange(TypeId::kInt8);
  return x < 0 ? -x : x;
}

Vector AbsIntegers(const Call& call) {
  const Vector& input = call.arguments[0];
  if (input.bounds.min <= MinOf(call.result_type.id)) return Rowwise<AbsInteger>(call);
  const auto [min, max] = input.bounds;
  const IntRange bounds{std::max<int64_t>({0, min, -max}), std::max(-min, max)};
  const Vector wide = Expand(ConvertWidth(input, NarrowestLayout({-bounds.max, bounds.max})));
  Vector result = Vector::Allocate(wide.layout, call.rows);
  VisitInteger(wide.layout, [&]<typename T>(T) {
    ForEachRow(call.rows, [in = wide.values<T>(), out = result.mutable_values<T>()](size_t i) {
      out[i] = std::abs(in[i]);
    });
  });
  result.bounds = bounds;
  return result;
}

Numeric AbsNumeric(const Numeric& x) { return x.Abs(); }

Vector AbsNumerics(const Call& call) {
  const Vector& input = call.arguments[0];
  if (!HasBounds(input) || input.bounds.min == INT64_MIN) return Rowwise<AbsNumeric>(call);
  Vector result = AbsIntegers(call);
  result.scale = input.scale;
  if (input.display_scales != nullptr) result.display_scales = Expand(input).display_scales;
  return result;
}

Numeric Sign(const Numeric& x) { return x.is_nan() ? x : Numeric(x.sign(), 0); }

int64_t SignOfInteger(int64_t x) { return (x > 0) - (x < 0); }
Vector Signs(const Call& call) {
  return HasBounds(call.arguments[0]) ? Rowwise<SignOfInteger>(call) : Rowwise<Sign>(call);
}

template <Rounding Mode>
Numeric RoundOne(const Numeric& x, int64_t scale) {
  return x.Round(static_cast<int>(scale), Mode);
}

// Takes a scale, or rounds to whole numbers.
template <Rounding Mode>
Vector Round(const Call& call) {
  if (call.arguments.size() == 1) return RoundNumerics(call.arguments[0], 0, Mode);
  const Vector& scale = call.arguments[1];
  if (!scale.constant || scale.IsNull(0)) return Rowwise<RoundOne<Mode>>(call);
  return RoundNumerics(call.arguments[0], static_cast<int>(IntegerAt(scale, 0)), Mode);
}

Numeric WholeQuotient(Polling, const Numeric& a, const Numeric& b) {
  return a.Divide(b, 0, Rounding::kTowardZero);
}

Vector WholeQuotients(const Call& call) {
  static const ScalarFunction& of_integers =
      FunctionRegistry::Get().Scalar("/", {TypeId::kInt8, TypeId::kInt8});
  const std::optional<Vector> quotients = RunOnUnscaled(call, 2, of_integers.run);
  return quotients ? *quotients : Rowwise<WholeQuotient>(call);
}

Numeric TrimScale(const Numeric& x) { return x.TrimScale(); }

std::optional<int64_t> Scale(const Numeric& x) {
  return x.is_finite() ? std::optional<int64_t>(x.scale()) : std::nullopt;
}

std::optional<int64_t> LeastScale(const Numeric& x) { return Scale(x.TrimScale()); }

// These may take milliseconds for one row of very many digits.
template <Numeric (*Function)(const Numeric&, const Numeric&)>
Numeric SlowBinary(Polling, const Numeric& a, const Numeric& b) {
  return Function(a, b);
}
Numeric SlowFactorial(Polling, int64_t n) { return Factorial(n); }

int64_t CheckedBigint(UInt128 value) {
  if (value > INT64_MAX) ThrowOutOfRange(TypeId::kInt8);
  return static_cast<int64_t>(value);
}

int64_t IntegerGcd(int64_t a, int64_t b) {
  const uint64_t x = Magnitude(a), y = Magnitude(b);
  return CheckedBigint(std::gcd(y == 0 ? x : x % y, y));
}

int64_t IntegerLcm(int64_t a, int64_t b) {
  const uint64_t x = Magnitude(a), y = Magnitude(b);
  return x == 0 ? 0 : CheckedBigint(UInt128{x / std::gcd(x, y)} * y);
}

template <typename Operation>
Vector Bitwise(const Call& call) {
  const Layout layout = std::max(call.arguments[0].layout, call.arguments[1].layout);
  const Vector a = Expand(ConvertWidth(call.arguments[0], layout)),
               b = Expand(ConvertWidth(call.arguments[1], layout));
  Vector result = Vector::Allocate(layout, call.rows);
  ForEachRow(call.rows * LayoutBytes(layout), [x = a.values<uint8_t>(), y = b.values<uint8_t>(),
                                               out = result.mutable_values<uint8_t>()](size_t i) {
    out[i] = Operation()(x[i], y[i]);
  });
  return Narrow(result);
}

int64_t Complement(int64_t x) { return ~x; }

// As the processor shifts: by the count modulo the width, of at least 32 bits.
template <typename T, bool Left>
int64_t Shift(int64_t x, int64_t count) {
  count &= sizeof(T) == 8 ? 63 : 31;
  return static_cast<T>(Left ? x << count : x >> count);
}

template <typename T>
void AddIntegerFunctions(FunctionRegistry& registry, TypeId type) {
  AddScalars(registry,
             {
                 {"abs", {type}, type, AbsIntegers},
                 {"@", {type}, type, AbsIntegers},
                 {"&", {type, type}, type, Bitwise<std::bit_and<>>, kNeverFails},
                 {"|", {type, type}, type, Bitwise<std::bit_or<>>, kNeverFails},
                 {"#", {type, type}, type, Bitwise<std::bit_xor<>>, kNeverFails},
                 {"~", {type}, type, Rowwise<Complement>, kNeverFails},
                 {"<<", {type, TypeId::kInt4}, type, Rowwise<Shift<T, true>>, kNeverFails},
                 {">>", {type, TypeId::kInt4}, type, Rowwise<Shift<T, false>>, kNeverFails},
                 {"mod", {type, type}, type, registry.Scalar("%", {type, type}).run},
             });
}

}  // namespace

// Requires the operator %.
void RegisterExactMath(FunctionRegistry& registry) {
  using enum TypeId;
  AddIntegerFunctions<int16_t>(registry, kInt2);
  AddIntegerFunctions<int32_t>(registry, kInt4);
  AddIntegerFunctions<int64_t>(registry, kInt8);
  for (const TypeId type : {kInt4, kInt8}) {
    AddScalars(registry, {{"gcd", {type, type}, type, Rowwise<IntegerGcd>},
                          {"lcm", {type, type}, type, Rowwise<IntegerLcm>}});
  }
  // Rounding up can fail, at the limit of 131072 digits.
  AddScalars(
      registry,
      {
          {"abs", {kNumeric}, kNumeric, AbsNumerics, kNeverFails},
          {"@", {kNumeric}, kNumeric, AbsNumerics, kNeverFails},
          {"sign", {kNumeric}, kNumeric, Signs, kNeverFails},
          {"round", {kNumeric}, kNumeric, Round<Rounding::kHalfAway>},
          {"round", {kNumeric, kInt4}, kNumeric, Round<Rounding::kHalfAway>},
          {"trunc", {kNumeric}, kNumeric, Round<Rounding::kTowardZero>, kNeverFails},
          {"trunc", {kNumeric, kInt4}, kNumeric, Round<Rounding::kTowardZero>, kNeverFails},
          {"floor", {kNumeric}, kNumeric, Round<Rounding::kFloor>},
          {"ceil", {kNumeric}, kNumeric, Round<Rounding::kCeiling>},
          {"ceiling", {kNumeric}, kNumeric, Round<Rounding::kCeiling>},
          {"mod", {kNumeric, kNumeric}, kNumeric, registry.Scalar("%", {kNumeric, kNumeric}).run},
          {"div", {kNumeric, kNumeric}, kNumeric, WholeQuotients},
          {"scale", {kNumeric}, kInt4, Rowwise<Scale>, kNeverFails},
          {"min_scale", {kNumeric}, kInt4, Rowwise<LeastScale>, kNeverFails},
          {"gcd", {kNumeric, kNumeric}, kNumeric, Rowwise<SlowBinary<Gcd>>},
          {"lcm", {kNumeric, kNumeric}, kNumeric, Rowwise<SlowBinary<Lcm>>},
          {"factorial", {kInt8}, kNumeric, Rowwise<SlowFactorial>},
          {"trim_scale", {kNumeric}, kNumeric, Rowwise<TrimScale>, kNeverFails},
          {"sqrt", {kNumeric}, kNumeric, NumericSqrt},
          {"exp", {kNumeric}, kNumeric, NumericExp},
          {"ln", {kNumeric}, kNumeric, NumericLn},
          {"log", {kNumeric}, kNumeric, NumericLog},
          {"log10", {kNumeric}, kNumeric, NumericLog},
          {"log", {kNumeric, kNumeric}, kNumeric, NumericLog},
      });
  for (const std::string_view name : {"^", "power", "pow"}) {
    AddScalars(registry, {{name, {kNumeric, kNumeric}, kNumeric, NumericPower}});
  }
}

}  // namespace threescore
