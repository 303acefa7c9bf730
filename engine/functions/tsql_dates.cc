#include "engine/functions/tsql_dates.h"

#include <algorithm>

#include "engine/functions/datetime.h"
#include "engine/functions/tabulate.h"
#include "engine/functions/timestamp_kernels.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

[[noreturn]] void ThrowInfinite() {
  throw SqlError(SqlState::kDatetimeFieldOverflow, "an infinite date or timestamp has no parts");
}

int64_t WeeksSince2000(int64_t date) { return FloorDivide(date + 6, 7); }

int64_t Calendar(int64_t part, int64_t date) {
  if (IsInfiniteDate(date)) ThrowInfinite();
  const CivilDay civil = CivilFromDate(date);
  const int64_t new_year = DateFromCivil({civil.year, 1, 1});
  const int64_t thursday = date - DaysSinceMonday(date) + 3;
  switch (static_cast<CalendarPart>(part)) {
    using enum CalendarPart;
    case kYear:
      return civil.year;
    case kQuarter:
      return (civil.month + 2) / 3;
    case kMonth:
      return civil.month;
    case kDayOfYear:
      return date - new_year + 1;
    case kDay:
      return civil.day;
    case kWeek:
      return WeeksSince2000(date) - WeeksSince2000(new_year) + 1;
    case kIsoWeek:
      return (thursday - DateFromCivil({CivilFromDate(thursday).year, 1, 1})) / 7 + 1;
    case kWeekday:
      return FloorModulo(date + 6, 7) + 1;
    case kQuarters:
      return civil.year * 4 + (civil.month - 1) / 3;
    case kMonths:
      return civil.year * 12 + civil.month;
    case kWeeks:
      return WeeksSince2000(date);
    case kDays:
      break;
  }
  return date;
}

int64_t ClockOfRow(int64_t step, int64_t cycle, int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) ThrowInfinite();
  return FloorDivide(cycle > 0 ? FloorModulo(timestamp, cycle) : timestamp, step);
}

Vector ClockSteps(const Call& call) {
  const int64_t step = IntegerAt(call.arguments[0], 0), cycle = IntegerAt(call.arguments[1], 0);
  Vector micros = call.arguments[2];
  if (micros.constant || !AreUsualTimestamps(micros)) return Rowwise<ClockOfRow>(call);
  if (cycle > 0) micros = Division(micros, cycle).remainders;
  return Narrow(step > 1 ? Division(micros, step).quotients : micros);
}

// A day that the month lacks becomes its last.
int64_t MonthsAfterDate(int64_t step, int64_t count, int64_t date) {
  if (IsInfiniteDate(date)) return date;
  const CivilDay civil = CivilFromDate(date);
  const int64_t months = civil.year * 12 + civil.month - 1 + step * count;
  const int64_t year = FloorDivide(months, 12);
  const int month = static_cast<int>(FloorModulo(months, 12)) + 1;
  if (!std::in_range<int32_t>(year)) ThrowOutOfRange(TypeId::kDate);
  const int64_t later = DateFromCivil({year, month, std::min(civil.day, DaysInMonth(year, month))});
  if (!IsDateInRange(later)) ThrowOutOfRange(TypeId::kDate);
  return later;
}

int64_t MonthsAfterTimestamp(int64_t step, int64_t count, int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  return CheckedTimestamp(Int128{MonthsAfterDate(step, count, DateOf(timestamp))} * kMicrosPerDay +
                          TimeOf(timestamp));
}

int64_t MicrosAfterTimestamp(int64_t step, int64_t count, int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  return CheckedTimestamp(Int128{step} * count + timestamp);
}

Vector AddMicros(const Call& call) {
  const Vector &counts = call.arguments[1], &timestamps = call.arguments[2];
  const Int128 micros = Int128{IntegerAt(call.arguments[0], 0)} * IntegerAt(counts, 0);
  // Backwards, a usual span could pass the first timestamp.
  const bool is_usual = counts.constant && micros < kUsualMicros &&
                        micros > -100'000 * kMicrosPerDay && AreUsualTimestamps(timestamps);
  return is_usual ? AddUnchecked(timestamps, static_cast<int64_t>(micros))
                  : Rowwise<MicrosAfterTimestamp>(call);
}

int64_t MicrosAfterTime(int64_t step, int64_t count, int64_t time) {
  return TimeOf(time + step * count);
}

}  // namespace

void RegisterTsqlDates(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {{"tsql_calendar", {kInt8, kDate}, kInt4, Tabulated<1, Rowwise<Calendar>>, kInternal},
       {"tsql_clock", {kInt8, kInt8, kTimestamp}, kInt8, ClockSteps, kInternal},
       {"tsql_clock", {kInt8, kInt8, kTimestampTz}, kInt8, ClockSteps, kInternal},
       {"tsql_add_months",
        {kInt8, kInt4, kDate},
        kDate,
        Tabulated<2, Rowwise<MonthsAfterDate>>,
        kInternal},
       {"tsql_add_months",
        {kInt8, kInt4, kTimestamp},
        kTimestamp,
        Rowwise<MonthsAfterTimestamp>,
        kInternal},
       {"tsql_add_micros", {kInt8, kInt4, kTime}, kTime, Rowwise<MicrosAfterTime>, kInternal},
       {"tsql_add_micros", {kInt8, kInt4, kTimestamp}, kTimestamp, AddMicros, kInternal},
       {"tsql_add_micros", {kInt8, kInt4, kTimestampTz}, kTimestampTz, AddMicros, kInternal}});
}

}  // namespace threescore
