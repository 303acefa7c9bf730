// Steps on dates, timestamps and intervals that several functions share. They keep the infinities.
#pragma once

#include <cstdint>

#include "engine/functions/rowwise.h"
#include "engine/types/calendar.h"
#include "engine/types/datetime_tokens.h"
#include "engine/types/time_zone.h"

namespace threescore {

// As a parameter of a row's function, `const TimeZone&` takes no argument. It is the session's zone
// if the call takes or gives a timestamptz or timetz, and otherwise UTC, in which timestamps need
// no shift.
template <>
struct rowwise::Argument<TimeZone> {
  explicit Argument(Dealer& dealer);
  const TimeZone& At(size_t) const { return zone; }
  TimeZone zone;
};

// A parameter that takes the name of a unit, for a value of the type of the second argument.
template <>
class rowwise::Argument<TimeUnit> {
 public:
  explicit Argument(Dealer& dealer) : call_(dealer.call), names_(dealer) {}
  TimeUnit At(size_t row) {
    if (!unit_ || !call_.arguments[0].constant) unit_ = Find(names_.At(row));
    return *unit_;
  }

 private:
  TimeUnit Find(std::string_view name) const;

  const Call& call_;
  Argument<std::string_view> names_;
  std::optional<TimeUnit> unit_;
};

// What those two parameters would take. The unit requires a first argument that is not NULL.
TimeZone ZoneOfCall(const Call& call);
TimeUnit UnitOfFirstRow(const Call& call);

// Whether an argument has one value, which is not NULL.
inline bool IsKnown(const Vector& argument) { return argument.constant && !argument.IsNull(0); }

// For a unit that the type of the call's second argument lacks.
[[noreturn]] void ThrowUnsupportedUnit(const Call& call, TimeUnit unit);

// The timestamp at which a date begins.
int64_t Midnight(int64_t date);

constexpr int64_t DateOfAny(int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp < 0 ? INT32_MIN : INT32_MAX;
  return DateOf(timestamp);
}

// Months first, then days, both on the zone's calendar, then the time.
int64_t AddInterval(int64_t timestamp, Interval interval, const TimeZone& zone);

// date_trunc, for the call's second argument.
int64_t TruncateTimestamp(const Call& call, const TimeZone& zone, TimeUnit unit, int64_t timestamp);

// A negative year is BC.
int64_t MakeTimestamp(const TimeZone& zone, int64_t year, int64_t month, int64_t day, int64_t hour,
                      int64_t minute, double second);

// Throws 22008 if a field is too large.
Interval CheckedInterval(Int128 months, Int128 days, Int128 micros);
// So do these.
Interval AddIntervals(Interval a, Interval b);
Interval SubtractIntervals(Interval a, Interval b);
Interval MultiplyInterval(Interval interval, double factor);

}  // namespace threescore
