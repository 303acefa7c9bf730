// Functions that truncate, compare, build and tell dates and times.
#include <algorithm>
#include <cmath>

#include "engine/functions/datetime.h"
#include "engine/functions/timestamp_kernels.h"
#include "engine/types/limits.h"

namespace threescore {
namespace {

using enum TimeUnit;

void RequireTruncatable(const Call& call, TimeUnit unit) {
  if (unit <= kMillennium) return;
  if (unit >= kZone) ThrowUnsupportedUnit(call, unit);
  throw SqlError(SqlState::kInvalidParameterValue, "unit \"{}\" not recognized for type {}",
                 NameOf(unit), InfoOf(call.argument_types[1].id).sql_name);
}

int64_t TruncateDate(TimeUnit unit, int64_t date) {
  if (unit == kDay) return date;
  if (unit == kWeek) return date - DaysSinceMonday(date);
  const CivilDay civil = CivilFromDate(date);
  if (unit == kMonth) return date - (civil.day - 1);
  if (unit == kQuarter) return DateFromCivil({civil.year, (civil.month - 1) / 3 * 3 + 1, 1});
  // Decades begin in a year that ends in 0, but centuries and millennia a year later.
  const int64_t years_in = FloorModulo(civil.year - (unit > kDecade), MonthsIn(unit) / 12);
  return DateFromCivil({civil.year - years_in, 1, 1});
}

int64_t StartOfUnit(const TimeZone& zone, TimeUnit unit, int64_t date) {
  return zone.FromLocal(TruncateDate(unit, date) * kMicrosPerDay);
}

Vector TruncateTimestamps(const Call& call) {
  const Vector& timestamps = call.arguments[1];
  const TimeUnit unit = IsKnown(call.arguments[0]) ? UnitOfFirstRow(call) : kMicrosecond;
  if (unit < kSecond || unit > kMillennium || !AreUsualTimestamps(timestamps))
    return Rowwise<TruncateTimestamp>(call);
  const Division local(LocalTimestamps(timestamps, ZoneOfCall(call)),
                       MicrosIn(std::min(unit, kDay)));
  if (unit < kDay) return AddUnchecked(timestamps, local.remainders, -1);
  return TabulateByDay(call, 1, local.quotients, Rowwise<StartOfUnit>);
}

Interval TruncateInterval(const Call& call, TimeUnit unit, Interval interval) {
  RequireTruncatable(call, unit);
  if (unit == kWeek) ThrowUnsupportedUnit(call, unit);
  if (unit > kWeek) {
    return {.months = static_cast<int32_t>(interval.months - interval.months % MonthsIn(unit))};
  }
  interval.microseconds -=
      unit == kDay ? interval.microseconds : interval.microseconds % MicrosIn(unit);
  return interval;
}

// Subtracts field by field. A borrowed month is as long as that of the earlier timestamp.
Interval Age(const TimeZone& zone, int64_t a, int64_t b) {
  const int sign = a < b ? -1 : 1;
  const int64_t later = CheckedTimestamp(zone.ToLocal(std::max(a, b)));
  const int64_t earlier = CheckedTimestamp(zone.ToLocal(std::min(a, b)));
  const CivilDay to = CivilFromDate(DateOf(later)), from = CivilFromDate(DateOf(earlier));
  const int64_t micros = TimeOf(later) - TimeOf(earlier);
  const int days = to.day - from.day - (micros < 0);
  const int64_t months = (to.year - from.year) * 12 + to.month - from.month - (days < 0);
  return CheckedInterval(sign * months,
                         sign * (days < 0 ? days + DaysInMonth(from.year, from.month) : days),
                         sign * TimeOf(micros));
}

int64_t TransactionTime(const Call& call) { return call.environment.transaction_time; }
int64_t StatementTime(const Call& call) { return call.environment.statement_time; }

Interval AgeToday(const Call& call, const TimeZone& zone, int64_t timestamp) {
  const TimeZone session_zone = TimeZone::Get(call.environment.format.time_zone);
  const int64_t today = DateOf(session_zone.ToLocal(TransactionTime(call)));
  return Age(zone, zone.FromLocal(Midnight(today)), timestamp);
}

// A negative year is BC.
int64_t MakeDate(int64_t year, int64_t month, int64_t day) {
  const CivilDay civil{year + (year < 0), static_cast<int>(month), static_cast<int>(day)};
  const bool valid = year != 0 && IsValid(civil);
  if (valid && IsDateInRange(DateFromCivil(civil))) return DateFromCivil(civil);
  throw SqlError(SqlState::kDatetimeFieldOverflow, "date {}out of range: {}-{:02}-{:02}",
                 valid ? "" : "field value ", year, month, day);
}

int64_t MakeTime(int64_t hour, int64_t minute, double second) {
  const double micros = std::rint(second * kMicrosPerSecond);
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && micros >= 0 &&
      micros <= kMicrosPerMinute) {
    const int64_t time = (hour * 60 + minute) * kMicrosPerMinute + static_cast<int64_t>(micros);
    if (time <= kMicrosPerDay) return time;
  }
  throw SqlError(SqlState::kDatetimeFieldOverflow, "time field value out of range: {}:{:02}:{:02g}",
                 hour, minute, second);
}

int64_t FromUnixSeconds(double seconds) {
  if (std::isnan(seconds)) {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "timestamp cannot be NaN");
  }
  if (std::isinf(seconds)) return seconds < 0 ? INT64_MIN : INT64_MAX;
  const double micros = (seconds - kUnixEpochMicros / 1e6) * 1e6;
  return CheckedTimestamp(static_cast<Int128>(std::clamp(std::rint(micros), -1e19, 1e19)));
}

// Each carries whole units upwards, and leaves the fields that it touches with one sign.
Interval JustifyHours(Interval interval) {
  const Int128 span = Interval{interval.microseconds, interval.days}.Span();
  return CheckedInterval(interval.months, span / kMicrosPerDay, span % kMicrosPerDay);
}

Interval JustifyDays(Interval interval) {
  const int64_t days = interval.months * kDaysPerMonth + interval.days;
  return CheckedInterval(days / kDaysPerMonth, days % kDaysPerMonth, interval.microseconds);
}

Interval JustifyInterval(Interval interval) {
  const Int128 days = interval.Span() / kMicrosPerDay;
  return CheckedInterval(days / kDaysPerMonth, days % kDaysPerMonth,
                         interval.Span() % kMicrosPerDay);
}

bool IsFiniteDate(int64_t date) { return !IsInfiniteDate(date); }
bool IsFiniteTimestamp(int64_t timestamp) { return !IsInfiniteTimestamp(timestamp); }

bool IsFiniteInterval(Interval) { return true; }

// The start of the bin that has the timestamp.
int64_t Bin(Interval stride, int64_t timestamp, int64_t origin) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  if (IsInfiniteTimestamp(origin))
    throw SqlError(SqlState::kDatetimeFieldOverflow, "origin out of range");
  if (stride.months != 0) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "timestamps cannot be binned into intervals containing months or years");
  }
  const int64_t micros = CheckedInterval(0, 0, stride.Span()).microseconds;
  if (micros <= 0)
    throw SqlError(SqlState::kDatetimeFieldOverflow, "stride must be greater than zero");
  const int64_t distance = CheckedInterval(0, 0, Int128{timestamp} - origin).microseconds;
  return CheckedTimestamp(Int128{timestamp} - FloorModulo(distance, micros));
}

Vector Bins(const Call& call) {
  const Vector &strides = call.arguments[0], &timestamps = call.arguments[1],
               &origins = call.arguments[2];
  const Interval stride = IsKnown(strides) ? strides.values<Interval>()[0] : Interval();
  if (stride.months != 0 || stride.Span() < kMicrosPerSecond || stride.Span() > kUsualMicros ||
      !AreUsualTimestamps(timestamps) || !AreUsualTimestamps(origins)) {
    return Rowwise<Bin>(call);
  }
  const Division distance(AddUnchecked(timestamps, origins, -1),
                          static_cast<int64_t>(stride.Span()));
  return AddUnchecked(timestamps, distance.remainders, -1);
}

Interval MakeInterval(int64_t years, int64_t months, int64_t weeks, int64_t days, int64_t hours,
                      int64_t minutes, double seconds) {
  const double micros = std::rint(seconds * kMicrosPerSecond);
  if (!(std::abs(micros) < 0x1p64)) ThrowOutOfRange(TypeId::kInterval);
  return CheckedInterval(
      years * 12 + months, weeks * 7 + days,
      Int128{hours * 60 + minutes} * kMicrosPerMinute + static_cast<Int128>(micros));
}

std::string TimeOfDayText(const Call& call) {
  const TimeZone zone = TimeZone::Get(call.environment.format.time_zone);
  const int64_t now = CurrentInstant(), local = zone.ToLocal(now), time = TimeOf(local);
  const CivilDay civil = CivilFromDate(DateOf(local));
  return fmt::format(
      "{:.3} {:.3} {:02} {:02}:{:02}:{:02}.{:06} {} {}", kDayNames[DaysSinceMonday(DateOf(local))],
      kMonthNames[civil.month - 1], civil.day, time / kMicrosPerHour, time / kMicrosPerMinute % 60,
      time / kMicrosPerSecond % 60, time % kMicrosPerSecond, civil.year, zone.AbbreviationAt(now));
}

// These take their arguments by name too.
void AddMakers(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add = [&](const std::string& name, const std::vector<std::string>& names,
                       TypeId result, auto run) -> ScalarFunction& {
    std::vector<Type> types(names.size(), kInt4);
    if (result != kDate) types.back() = kFloat8;
    return registry.Add(ScalarFunction{
        {.name = name, .arguments = std::move(types), .result = result, .argument_names = names},
        run});
  };
  const std::vector<std::string> fields = {"year", "month", "mday", "hour", "min", "sec"};
  add("make_date", {"year", "month", "day"}, kDate, Rowwise<MakeDate>);
  add("make_time", {"hour", "min", "sec"}, kTime, Rowwise<MakeTime>);
  add("make_timestamp", fields, kTimestamp, Rowwise<MakeTimestamp>);
  add("make_timestamptz", fields, kTimestampTz, Rowwise<MakeTimestamp>).volatility =
      Volatility::kStable;
  ScalarFunction& interval =
      add("make_interval", {"years", "months", "weeks", "days", "hours", "mins", "secs"}, kInterval,
          Rowwise<MakeInterval>);
  interval.defaults.assign(6, Value(int64_t{0}));
  interval.defaults.emplace_back(0.0);
}

}  // namespace

int64_t TruncateTimestamp(const Call& call, const TimeZone& zone, TimeUnit unit,
                          int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  RequireTruncatable(call, unit);
  const int64_t local = timestamp + zone.OffsetAt(timestamp);
  if (unit < kDay) return timestamp - FloorModulo(local, MicrosIn(unit));
  return zone.FromLocal(TruncateDate(unit, DateOf(local)) * kMicrosPerDay);
}

int64_t MakeTimestamp(const TimeZone& zone, int64_t year, int64_t month, int64_t day, int64_t hour,
                      int64_t minute, double second) {
  const Int128 midnight = Int128{MakeDate(year, month, day)} * kMicrosPerDay;
  return zone.FromLocal(CheckedTimestamp(midnight + MakeTime(hour, minute, second)));
}

void RegisterDatetimeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kTells = kStable | kNeverFails;
  AddMakers(registry);
  AddScalars(
      registry,
      {
          {"now", {}, kTimestampTz, Rowwise<TransactionTime>, kTells},
          {"transaction_timestamp", {}, kTimestampTz, Rowwise<TransactionTime>, kTells},
          {"statement_timestamp", {}, kTimestampTz, Rowwise<StatementTime>, kTells},
          {"clock_timestamp", {}, kTimestampTz, Rowwise<CurrentInstant>, kVolatile | kNeverFails},
          {"timeofday", {}, kText, Rowwise<TimeOfDayText>, kVolatile | kNeverFails},
          {"date_trunc", {kText, kInterval}, kInterval, Rowwise<TruncateInterval>},
          {"to_timestamp", {kFloat8}, kTimestampTz, Rowwise<FromUnixSeconds>},
          {"justify_hours", {kInterval}, kInterval, Rowwise<JustifyHours>},
          {"justify_days", {kInterval}, kInterval, Rowwise<JustifyDays>},
          {"justify_interval", {kInterval}, kInterval, Rowwise<JustifyInterval>},
          {"isfinite", {kDate}, kBool, Rowwise<IsFiniteDate>, kNeverFails},
          {"isfinite", {kInterval}, kBool, Rowwise<IsFiniteInterval>, kNeverFails},
      });
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    const int traits = type == kTimestampTz ? kStable : 0;
    AddScalars(registry, {
                             {"date_trunc", {kText, type}, type, TruncateTimestamps, traits},
                             {"date_bin", {kInterval, type, type}, type, Bins},
                             {"age", {type, type}, kInterval, Rowwise<Age>, traits},
                             {"age", {type}, kInterval, Rowwise<AgeToday>, kStable},
                             {"isfinite", {type}, kBool, Rowwise<IsFiniteTimestamp>, kNeverFails},
                         });
  }
}

}  // namespace threescore
