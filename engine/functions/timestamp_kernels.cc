#include "engine/functions/timestamp_kernels.h"

#include <numeric>

#include "engine/functions/narrow_arithmetic.h"
#include "engine/functions/rowwise.h"
#include "engine/functions/tabulate.h"
#include "engine/vector/small_conversions.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr int64_t kUsualDays = 6000 * 365;

bool IsWithin(IntRange range, int64_t limit) { return range.min > -limit && range.max < limit; }

// Not constant, and with bounds that are no wider than usual values have.
Vector Tightened(const Vector& integers) {
  Vector result = Expand(integers);
  if (!IsWithin(result.bounds, 2 * kUsualMicros)) result.bounds = ExactBounds(result);
  return result;
}

bool AreWithin(const Vector& integers, int64_t limit) {
  return integers.size > 0 &&
         (IsWithin(integers.bounds, limit) || IsWithin(ExactBounds(integers), limit));
}

// Rounded to the nearest, a double's quotient is the right one or the next, which the remainder
// shows.
void DivideAny(const Vector& wide, int64_t divisor, int64_t* whole, int64_t* rest) {
  ForEachRow(wide.size, [=, in = wide.values<int64_t>(),
                         inverse = 1 / static_cast<double>(divisor)](size_t i) {
    const int64_t x = in[i], near = static_cast<int64_t>(static_cast<double>(x) * inverse +
                                                         (x < 0 ? -0.5 : 0.5));
    const int64_t left = x - near * divisor;
    whole[i] = near - int64_t{left < 0};
    rest[i] = left + (left < 0 ? divisor : 0);
  });
}

// The same for integers within 2^51 of `middle` times the divisor, without the 64-bit
// multiplications and conversions that AVX2 lacks.
void DivideNear(const Vector& wide, int64_t divisor, int64_t middle, int64_t* whole,
                int64_t* rest) {
  ForEachRow(wide.size, [=, in = wide.values<int64_t>(), base = middle * divisor,
                         real = static_cast<double>(divisor),
                         inverse = 1 / static_cast<double>(divisor)](size_t i) {
    const double x = SmallToDouble(in[i] - base);
    const int64_t near = NearestSmall(x * inverse);
    const double left = x - SmallToDouble(near) * real;
    whole[i] = near + middle - int64_t{left < 0};
    rest[i] = NearestSmall(left + (left < 0 ? real : 0));
  });
}

}  // namespace

bool AreUsualDates(const Vector& dates) { return AreWithin(dates, kUsualDays); }
bool AreUsualTimestamps(const Vector& timestamps) {
  return AreWithin(timestamps, kUsualDays * kMicrosPerDay);
}

Vector AddUnchecked(const Vector& a, const Vector& b, int sign) {
  std::optional<Vector> sum = NarrowSum(Tightened(a), 1, b.constant ? b : Tightened(b), sign, {});
  CHECK(sum.has_value());
  return *std::move(sum);
}

Vector AddUnchecked(const Vector& a, int64_t b) {
  return b == 0 ? Expand(a) : AddUnchecked(a, Vector::Constant(TypeId::kInt8, Value(b), a.size));
}

Vector LocalTimestamps(const Vector& timestamps, const TimeZone& zone) {
  if (zone.is_fixed()) return AddUnchecked(timestamps, zone.OffsetAt(0));
  const Vector instants = Expand(rowwise::Widen(timestamps));
  Vector locals = Vector::Allocate(Layout::kInt64, instants.size);
  for (size_t row = 0; row < instants.size; ++row) {
    const int64_t instant = instants.values<int64_t>()[row];
    locals.mutable_values<int64_t>()[row] = instant + zone.OffsetAt(instant);
  }
  return locals;
}

Division::Division(const Vector& integers, int64_t divisor)
    : quotients(Vector::Allocate(Layout::kInt64, integers.size)),
      remainders(Vector::Allocate(Layout::kInt64, integers.size)) {
  constexpr int64_t kNearSpan = int64_t{1} << 52;  // 142 years.
  const Vector wide = rowwise::Widen(Tightened(integers));
  quotients.bounds = {FloorDivide(wide.bounds.min, divisor), FloorDivide(wide.bounds.max, divisor)};
  remainders.bounds = {0, divisor - 1};
  auto *whole = quotients.mutable_values<int64_t>(), *rest = remainders.mutable_values<int64_t>();
  if (Int128{quotients.bounds.max - quotients.bounds.min + 3} * divisor < kNearSpan) {
    DivideNear(wide, divisor, std::midpoint(quotients.bounds.min, quotients.bounds.max), whole,
               rest);
  } else {
    DivideAny(wide, divisor, whole, rest);
  }
}

Vector TabulateByDay(const Call& call, size_t argument, const Vector& days,
                     Vector (*run)(const Call&)) {
  std::vector<Vector> arguments(call.arguments.begin(), call.arguments.end());
  arguments[argument] = days;
  Call on_days = call;
  on_days.arguments = arguments;
  return Tabulate(on_days, argument, run);
}

}  // namespace threescore
