// Functions that truncate, compare, build and tell dates and times.
#include <algorithm>
#include <chrono>
#include <cmath>

#include "engine/functions/datetime.h"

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

int64_t TruncateTimestamp(const Call& call, const TimeZone& zone, TimeUnit unit,
                          int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  RequireTruncatable(call, unit);
  const int64_t local = timestamp + zone.OffsetAt(timestamp);
  if (unit < kDay) return timestamp - FloorModulo(local, MicrosIn(unit));
  return zone.FromLocal(TruncateDate(unit, DateOf(local)) * kMicrosPerDay);
}

int64_t TruncateInZone(const Call& call, TimeUnit unit, int64_t instant, std::string_view zone) {
  return TruncateTimestamp(call, TimeZone::GetInValue(zone), unit, instant);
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

int64_t ClockTime() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return since_epoch / std::chrono::microseconds(1) - kUnixEpochMicros;
}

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

int64_t MakeTimestamp(const TimeZone& zone, int64_t year, int64_t month, int64_t day, int64_t hour,
                      int64_t minute, double second) {
  const Int128 midnight = Int128{MakeDate(year, month, day)} * kMicrosPerDay;
  return zone.FromLocal(CheckedTimestamp(midnight + MakeTime(hour, minute, second)));
}

int64_t FromUnixSeconds(double seconds) {
  if (std::isnan(seconds)) {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "timestamp cannot be NaN");
  }
  if (std::isinf(seconds)) return seconds < 0 ? INT64_MIN : INT64_MAX;
  const double micros = (seconds - kUnixEpochMicros / 1e6) * 1e6;
  return CheckedTimestamp(static_cast<Int128>(std::clamp(std::rint(micros), -1e19, 1e19)));
}

int64_t LocalIn(std::string_view zone, int64_t instant) {
  return TimeZone::GetInValue(zone).ToLocal(instant);
}

int64_t InstantIn(std::string_view zone, int64_t local) {
  return TimeZone::GetInValue(zone).FromLocal(local);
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

}  // namespace

void RegisterDatetimeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kTells = kStable | kNeverFails;
  AddScalars(registry,
             {
                 {"now", {}, kTimestampTz, Rowwise<TransactionTime>, kTells},
                 {"transaction_timestamp", {}, kTimestampTz, Rowwise<TransactionTime>, kTells},
                 {"statement_timestamp", {}, kTimestampTz, Rowwise<StatementTime>, kTells},
                 {"clock_timestamp", {}, kTimestampTz, Rowwise<ClockTime>, kVolatile | kNeverFails},
                 {"date_trunc",
                  {kText, kTimestampTz, kText},
                  kTimestampTz,
                  Rowwise<TruncateInZone>,
                  kStable},
                 {"date_trunc", {kText, kInterval}, kInterval, Rowwise<TruncateInterval>},
                 {"make_date", {kInt4, kInt4, kInt4}, kDate, Rowwise<MakeDate>},
                 {"make_time", {kInt4, kInt4, kFloat8}, kTime, Rowwise<MakeTime>},
                 {"to_timestamp", {kFloat8}, kTimestampTz, Rowwise<FromUnixSeconds>},
                 {"timezone", {kText, kTimestampTz}, kTimestamp, Rowwise<LocalIn>},
                 {"timezone", {kText, kTimestamp}, kTimestampTz, Rowwise<InstantIn>},
                 {"justify_hours", {kInterval}, kInterval, Rowwise<JustifyHours>},
                 {"justify_days", {kInterval}, kInterval, Rowwise<JustifyDays>},
                 {"justify_interval", {kInterval}, kInterval, Rowwise<JustifyInterval>},
                 {"isfinite", {kDate}, kBool, Rowwise<IsFiniteDate>, kNeverFails},
             });
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    const int traits = type == kTimestampTz ? kStable : 0;
    const std::string make = "make_" + std::string(InfoOf(type).name);
    AddScalars(registry,
               {
                   {"date_trunc", {kText, type}, type, Rowwise<TruncateTimestamp>, traits},
                   {"age", {type, type}, kInterval, Rowwise<Age>, traits},
                   {"age", {type}, kInterval, Rowwise<AgeToday>, kStable},
                   {make,
                    {kInt4, kInt4, kInt4, kInt4, kInt4, kFloat8},
                    type,
                    Rowwise<MakeTimestamp>,
                    traits},
                   {"isfinite", {type}, kBool, Rowwise<IsFiniteTimestamp>, kNeverFails},
               });
  }
}

}  // namespace threescore
