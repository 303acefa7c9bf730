// width_bucket: the number of a value's bar in a histogram of even bars.
#include <cmath>

#include "engine/functions/numeric_operators.h"
#include "engine/functions/rowwise.h"

namespace threescore {
namespace {

void Require(bool condition, std::string_view message) {
  if (!condition) throw SqlError(SqlState::kInvalidArgumentForWidthBucket, "{}", message);
}

bool IsNan(int64_t) { return false; }
bool IsNan(double x) { return std::isnan(x); }
bool IsNan(const Numeric& x) { return x.is_nan(); }
bool IsFinite(int64_t) { return true; }
bool IsFinite(double x) { return std::isfinite(x); }
bool IsFinite(const Numeric& x) { return x.is_finite(); }

// The whole part of count * part / whole.
int64_t Share(int64_t count, int64_t part, int64_t whole) {
  if (int64_t product = 0; !__builtin_mul_overflow(count, part, &product) && whole > 0)
    return product / whole;
  return static_cast<int64_t>(Int128{count} * part / whole);
}
int64_t Share(int64_t count, double part, double whole) {
  const double share = static_cast<double>(count) * part / whole;
  return share < 0x1p32 ? static_cast<int64_t>(share + 1) - 1 : INT32_MAX;
}
int64_t Share(int64_t count, const Numeric& part, const Numeric& whole) {
  return (Numeric(count, 0) * part)
      .Divide(whole, 0, Numeric::Rounding::kFloor)
      .ToInteger(TypeId::kInt8);
}

// The bars run from `first`, which they include, to `last`, which may be the lower.
template <typename Number>
int64_t EvenBucket(const Number& x, const Number& first, const Number& last, int64_t count) {
  Require(count > 0, "count must be greater than zero");
  Require(!IsNan(x) && !IsNan(first) && !IsNan(last),
          "operand, lower bound, and upper bound cannot be NaN");
  Require(IsFinite(first) && IsFinite(last), "lower and upper bounds must be finite");
  Require(first != last, "lower bound cannot equal upper bound");
  const bool rises = first < last;
  if (rises ? x < first : x > first) return 0;
  if (rises ? x >= last : x <= last) return count + 1;
  return 1 + Share(count, x - first, last - first);
}

Vector NumericBuckets(const Call& call) {
  const std::optional<Vector> buckets = RunOnUnscaled(call, 3, Rowwise<EvenBucket<int64_t>>);
  return buckets ? *buckets : Rowwise<EvenBucket<Numeric>>(call);
}

}  // namespace

void RegisterWidthBucket(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {{"width_bucket", {kFloat8, kFloat8, kFloat8, kInt4}, kInt4, Rowwise<EvenBucket<double>>},
       {"width_bucket", {kNumeric, kNumeric, kNumeric, kInt4}, kInt4, NumericBuckets}});
}

}  // namespace threescore
