// Arithmetic on dates, times, timestamps and intervals.
#include <algorithm>
#include <cmath>

#include "engine/functions/datetime.h"
#include "engine/functions/narrow_arithmetic.h"
#include "engine/functions/tabulate.h"
#include "engine/functions/timestamp_kernels.h"
#include "engine/types/timetz.h"

namespace threescore {
namespace {

template <auto Function>
struct Swapped;
// The same function of two arguments, taking them the other way round.
template <typename Result, typename A, typename B, Result (*Function)(A, B)>
struct Swapped<Function> {
  static Result Run(B b, A a) { return Function(a, b); }
};

template <int Sign>
Interval CombineIntervals(Interval a, Interval b) {
  return CheckedInterval(a.months + Int128{Sign} * b.months, a.days + Int128{Sign} * b.days,
                         a.microseconds + Int128{Sign} * b.microseconds);
}

Interval Negate(Interval interval) { return CombineIntervals<-1>({}, interval); }

// Fractions of months spill into days, and those of days into the time.
template <typename Scale>
Interval ScaleInterval(Interval interval, const Scale& scale) {
  const auto whole = [](double real) {
    if (!(std::abs(real) < 0x1p64)) ThrowOutOfRange(TypeId::kInterval);
    return static_cast<Int128>(real);
  };
  const auto fraction = [](double real) { return real - std::trunc(real); };
  const auto to_six_places = [](double real) { return std::rint(real * 1e6) / 1e6; };
  constexpr double kSecondsPerDay = 86'400;
  const double months = scale(interval.months), days = scale(interval.days);
  const double spilled_days = to_six_places(fraction(months) * kDaysPerMonth);
  const double seconds =
      to_six_places((fraction(days) + spilled_days - std::trunc(spilled_days)) * kSecondsPerDay);
  const double carried_days = std::trunc(seconds / kSecondsPerDay);
  return CheckedInterval(whole(months), whole(days) + whole(spilled_days) + whole(carried_days),
                         whole(std::rint(scale(static_cast<double>(interval.microseconds)) +
                                         (seconds - carried_days * kSecondsPerDay) * 1e6)));
}

Interval Divide(Interval interval, double divisor) {
  if (divisor == 0) ThrowDivisionByZero();
  return ScaleInterval(interval, [=](double field) { return field / divisor; });
}

template <int Sign>
int64_t AddDays(int64_t date, int64_t days) {
  if (IsInfiniteDate(date)) return date;
  if (!IsDateInRange(date + Sign * days)) ThrowOutOfRange(TypeId::kDate);
  return date + Sign * days;
}

int64_t SubtractDates(int64_t a, int64_t b) {
  if (IsInfiniteDate(a) || IsInfiniteDate(b)) {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "cannot subtract infinite dates");
  }
  return a - b;
}

template <int Sign>
int64_t ShiftTimestamp(const TimeZone& zone, int64_t timestamp, Interval interval) {
  return AddInterval(timestamp, Sign > 0 ? interval : Negate(interval), zone);
}

int64_t IntervalPlusTimestamp(const TimeZone& zone, Interval interval, int64_t timestamp) {
  return AddInterval(timestamp, interval, zone);
}

template <int Sign>
int64_t ShiftDate(int64_t date, Interval interval) {
  static const TimeZone kUtc;
  return ShiftTimestamp<Sign>(kUtc, Midnight(date), interval);
}

// In a zone of one offset, days are as long as ever, and months depend on the day alone.
template <int Sign>
Vector ShiftTimestamps(const Call& call) {
  constexpr int32_t kUsualMonths = 6000;
  const Vector& timestamps = call.arguments[0];
  const TimeZone zone = ZoneOfCall(call);
  if (!IsKnown(call.arguments[1]) || !AreUsualTimestamps(timestamps))
    return Rowwise<ShiftTimestamp<Sign>>(call);
  const Interval step = call.arguments[1].values<Interval>()[0];
  const auto is_usual = [](int64_t part, int64_t micros) {
    return Int128{part} * micros / (kUsualMonths * kDaysPerMonth * kMicrosPerDay) == 0;
  };
  if (!is_usual(step.months, kDaysPerMonth * kMicrosPerDay) ||
      !is_usual(step.days, kMicrosPerDay) || !is_usual(step.microseconds, 1) ||
      (!zone.is_fixed() && (step.months != 0 || step.days != 0))) {
    return Rowwise<ShiftTimestamp<Sign>>(call);
  }
  if (step.months == 0) return AddUnchecked(timestamps, Sign * static_cast<int64_t>(step.Span()));
  const Division local(LocalTimestamps(timestamps, zone), kMicrosPerDay);
  const Vector midnights = TabulateByDay(call, 0, local.quotients, Rowwise<ShiftDate<Sign>>);
  return AddUnchecked(AddUnchecked(midnights, local.remainders), -zone.OffsetAt(0));
}

// A date and days, or two dates.
template <int Sign, auto Checked>
Vector CountDays(const Call& call) {
  constexpr IntRange kUsualResults{-kJulianEpochDays, INT32_MAX / 2};
  if (!std::ranges::all_of(call.arguments, AreUsualDates)) return Rowwise<Checked>(call);
  std::optional<Vector> sums =
      NarrowSum(call.arguments[0], 1, call.arguments[1], Sign, kUsualResults);
  return sums ? *std::move(sums) : Rowwise<Checked>(call);
}

int64_t DateAtTime(int64_t date, int64_t time) {
  return ShiftDate<1>(date, {.microseconds = time});
}

template <int Sign>
int64_t ShiftTime(int64_t time, Interval interval) {
  return TimeOf(time + Sign * TimeOf(interval.microseconds));
}

template <int Sign>
int64_t ShiftTimeTz(int64_t packed, Interval interval) {
  const TimeTz zoned = TimeTz::Unpack(packed);
  return TimeTz{ShiftTime<Sign>(zoned.time, interval), zoned.offset}.Pack();
}

int64_t DateAtTimeTz(int64_t date, int64_t packed) {
  if (IsInfiniteDate(date)) return Midnight(date);
  const TimeTz zoned = TimeTz::Unpack(packed);
  const Int128 instant = Int128{Midnight(date)} + zoned.time - zoned.offset;
  if (IsTimestampInRange(instant)) return static_cast<int64_t>(instant);
  throw SqlError(SqlState::kDatetimeFieldOverflow, "date out of range for timestamp");
}

int64_t DateAtLocalTime(const TimeZone& zone, int64_t date, int64_t time) {
  return zone.FromLocal(DateAtTime(date, time));
}

Interval SubtractTimes(int64_t a, int64_t b) { return {.microseconds = a - b}; }

Interval SubtractTimestamps(int64_t a, int64_t b) {
  if (IsInfiniteTimestamp(a) || IsInfiniteTimestamp(b)) {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "cannot subtract infinite timestamps");
  }
  const int64_t micros = CheckedInterval(0, 0, Int128{a} - b).microseconds;
  return {micros % kMicrosPerDay, static_cast<int32_t>(micros / kMicrosPerDay)};
}

}  // namespace

Interval AddIntervals(Interval a, Interval b) { return CombineIntervals<1>(a, b); }
Interval SubtractIntervals(Interval a, Interval b) { return CombineIntervals<-1>(a, b); }

Interval MultiplyInterval(Interval interval, double factor) {
  // A whole factor spills nothing, and products that a double holds exactly need none.
  if (std::abs(factor) < 0x1p31 &&
      std::abs(static_cast<double>(interval.microseconds) * factor) < 0x1p53) {
    if (const auto times = static_cast<int64_t>(factor); static_cast<double>(times) == factor) {
      return CheckedInterval(interval.months * times, interval.days * times,
                             interval.microseconds * times);
    }
  }
  return ScaleInterval(interval, [=](double field) { return field * factor; });
}

void RegisterDatetimeOperators(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {
          {"+", {kDate, kInt4}, kDate, CountDays<1, AddDays<1>>},
          {"+", {kInt4, kDate}, kDate, Rowwise<Swapped<AddDays<1>>::Run>},
          {"-", {kDate, kInt4}, kDate, CountDays<-1, AddDays<-1>>},
          {"-", {kDate, kDate}, kInt4, CountDays<-1, SubtractDates>},
          {"+", {kDate, kInterval}, kTimestamp, Tabulated<0, Rowwise<ShiftDate<1>>>},
          {"+", {kInterval, kDate}, kTimestamp, Tabulated<1, Rowwise<Swapped<ShiftDate<1>>::Run>>},
          {"-", {kDate, kInterval}, kTimestamp, Tabulated<0, Rowwise<ShiftDate<-1>>>},
          {"+", {kDate, kTime}, kTimestamp, Rowwise<DateAtTime>},
          {"+", {kTime, kDate}, kTimestamp, Rowwise<Swapped<DateAtTime>::Run>},
          {"+", {kTime, kInterval}, kTime, Rowwise<ShiftTime<1>>, kNeverFails},
          {"+", {kInterval, kTime}, kTime, Rowwise<Swapped<ShiftTime<1>>::Run>, kNeverFails},
          {"-", {kTime, kInterval}, kTime, Rowwise<ShiftTime<-1>>, kNeverFails},
          {"+", {kTimeTz, kInterval}, kTimeTz, Rowwise<ShiftTimeTz<1>>, kNeverFails},
          {"+", {kInterval, kTimeTz}, kTimeTz, Rowwise<Swapped<ShiftTimeTz<1>>::Run>, kNeverFails},
          {"-", {kTimeTz, kInterval}, kTimeTz, Rowwise<ShiftTimeTz<-1>>, kNeverFails},
          {"+", {kDate, kTimeTz}, kTimestampTz, Rowwise<DateAtTimeTz>},
          {"+", {kTimeTz, kDate}, kTimestampTz, Rowwise<Swapped<DateAtTimeTz>::Run>},
          {"timestamp", {kDate, kTime}, kTimestamp, Rowwise<DateAtTime>},
          {"timestamptz", {kDate, kTime}, kTimestampTz, Rowwise<DateAtLocalTime>, kStable},
          {"timestamptz", {kDate, kTimeTz}, kTimestampTz, Rowwise<DateAtTimeTz>},
          {"-", {kTime, kTime}, kInterval, Rowwise<SubtractTimes>, kNeverFails},
          {"+", {kInterval, kInterval}, kInterval, Rowwise<AddIntervals>},
          {"-", {kInterval, kInterval}, kInterval, Rowwise<SubtractIntervals>},
          {"-", {kInterval}, kInterval, Rowwise<Negate>},
          {"*", {kInterval, kFloat8}, kInterval, Rowwise<MultiplyInterval>},
          {"*", {kFloat8, kInterval}, kInterval, Rowwise<Swapped<MultiplyInterval>::Run>},
          {"/", {kInterval, kFloat8}, kInterval, Rowwise<Divide>},
      });
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    const int traits = type == kTimestampTz ? kStable : 0;
    AddScalars(registry, {
                             {"+", {type, kInterval}, type, ShiftTimestamps<1>, traits},
                             {"+", {kInterval, type}, type, Rowwise<IntervalPlusTimestamp>, traits},
                             {"-", {type, kInterval}, type, ShiftTimestamps<-1>, traits},
                             {"-", {type, type}, kInterval, Rowwise<SubtractTimestamps>},
                         });
  }
}

}  // namespace threescore
