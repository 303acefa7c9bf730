// The proleptic Gregorian calendar, over dates and timestamps as TypeId describes them. Year 0 is
// 1 BC.
#pragma once

#include <cstdint>

#include "engine/types/limits.h"

namespace threescore {

inline constexpr int64_t kMicrosPerSecond = 1'000'000, kMicrosPerMinute = 60 * kMicrosPerSecond,
                         kMicrosPerHour = 60 * kMicrosPerMinute,
                         kMicrosPerDay = 24 * kMicrosPerHour;
// What a month of an interval is worth, where it has to be worth something.
inline constexpr int64_t kDaysPerMonth = 30;

// From 1970-01-01, and from Julian day 0, to 2000-01-01.
inline constexpr int64_t kUnixEpochMicros = 946'684'800 * kMicrosPerSecond;
inline constexpr int64_t kJulianEpochDays = 2'451'545;

constexpr bool IsInfiniteDate(int64_t date) { return date == INT32_MIN || date == INT32_MAX; }
constexpr bool IsInfiniteTimestamp(int64_t micros) {
  return micros == INT64_MIN || micros == INT64_MAX;
}

// From 4714-11-24 BC to the end of 5874897, and of 294276.
constexpr bool IsDateInRange(Int128 date) {
  return date >= -kJulianEpochDays && date < 2'145'031'949;
}
constexpr bool IsTimestampInRange(Int128 micros) {
  return micros >= -kJulianEpochDays * kMicrosPerDay && micros < 106'751'983 * kMicrosPerDay;
}

inline int64_t CheckedTimestamp(Int128 micros) {
  if (!IsTimestampInRange(micros)) ThrowOutOfRange(TypeId::kTimestamp);
  return static_cast<int64_t>(micros);
}

// Both require divisor > 0.
constexpr int64_t FloorDivide(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}
constexpr int64_t FloorModulo(int64_t dividend, int64_t divisor) {
  return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

constexpr int64_t DateOf(int64_t timestamp) { return FloorDivide(timestamp, kMicrosPerDay); }
constexpr int64_t TimeOf(int64_t timestamp) { return FloorModulo(timestamp, kMicrosPerDay); }

struct CivilDay {
  int64_t year;
  int month, day;  // From 1.
};

constexpr int DaysInMonth(int64_t year, int month) {
  if (month != 2) return 30 + ((month + month / 8) & 1);
  return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

constexpr bool IsValid(CivilDay civil) {
  return civil.month >= 1 && civil.month <= 12 && civil.day >= 1 &&
         civil.day <= DaysInMonth(civil.year, civil.month);
}

// The two conversions count years from March, which puts the leap day last, and from so far back
// that every division is of a positive number.
namespace calendar {
inline constexpr int64_t kCycleDays = 146'097, kCycleYears = 400, kCyclesBack = 10'000'000;
inline constexpr int64_t kFirstYear = 2000 - kCyclesBack * kCycleYears;
inline constexpr int64_t kFirstDate = 60 - kCyclesBack * kCycleDays;
}  // namespace calendar

// Requires a year within int32. The day may lie outside the month.
constexpr int64_t DateFromCivil(CivilDay civil) {
  const uint64_t years = civil.year - (civil.month <= 2) - calendar::kFirstYear;
  const uint32_t months = civil.month + (civil.month <= 2 ? 9 : -3);
  const uint64_t days =
      years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
  return calendar::kFirstDate + static_cast<int64_t>(days) + civil.day - 1;
}

constexpr CivilDay CivilFromDate(int64_t date) {
  const uint64_t quarter_days = 4 * static_cast<uint64_t>(date - calendar::kFirstDate) + 3;
  const uint64_t centuries = quarter_days / calendar::kCycleDays;
  const uint32_t in_century = quarter_days % calendar::kCycleDays | 3;
  const uint32_t years = in_century / 1461, day_of_year = in_century % 1461 / 4;
  const uint32_t months = (5 * day_of_year + 2) / 153;
  return {calendar::kFirstYear + static_cast<int64_t>(100 * centuries) + years + (months >= 10),
          static_cast<int>(months) + (months >= 10 ? -9 : 3),
          static_cast<int>(day_of_year - (153 * months + 2) / 5 + 1)};
}

// 0 for Monday.
constexpr int64_t DaysSinceMonday(int64_t date) { return FloorModulo(date + 5, 7); }

// The Monday of the week that has the 4th of January.
constexpr int64_t StartOfIsoYear(int64_t year) {
  const int64_t fourth = DateFromCivil({year, 1, 4});
  return fourth - DaysSinceMonday(fourth);
}

}  // namespace threescore
