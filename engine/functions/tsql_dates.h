// The kernels behind T-SQL's DATEADD, DATEDIFF and DATEPART, which the binder puts together.
//
//   tsql_calendar(part, date)              a CalendarPart of it
//   tsql_clock(step, cycle, timestamp)     how many steps have passed in the cycle; for a cycle of
//   0,
//                                          since 2000. Both are in microseconds.
//   tsql_add_months(step, count, date or timestamp)
//   tsql_add_micros(step, count, time, timestamp or timestamptz)
//
// `part`, `step` and `cycle` are constants. An infinity has no parts (22008), and stays what it is.
#pragma once

#include <cstdint>

namespace threescore {

// Weeks start on Sunday, but for ISO's.
enum class CalendarPart : uint8_t {
  kYear,
  kQuarter,
  kMonth,
  kDayOfYear,
  kDay,
  kWeek,  // The first has the 1st of January.
  kIsoWeek,
  kWeekday,
  // These count on from year to year.
  kQuarters,
  kMonths,
  kWeeks,
  kDays,
};

}  // namespace threescore
