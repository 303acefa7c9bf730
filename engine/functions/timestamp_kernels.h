// Steps on whole vectors of dates and timestamps, for the usual batch: one with no infinity, and so
// far from the limits that nothing need be checked. They set no NULLs.
#pragma once

#include "engine/functions/function.h"
#include "engine/types/time_zone.h"

namespace threescore {

// A span that may be added to a usual timestamp: about 30,000 years.
inline constexpr int64_t kUsualMicros = int64_t{1} << 60;

// Whether they lie between 4000 BC and AD 8000.
bool AreUsualDates(const Vector& dates);
bool AreUsualTimestamps(const Vector& timestamps);

// a + sign * b, which must fit.
Vector AddUnchecked(const Vector& a, const Vector& b, int sign = 1);
Vector AddUnchecked(const Vector& a, int64_t b);

// What the zone's clocks read at usual timestamps.
Vector LocalTimestamps(const Vector& timestamps, const TimeZone& zone);

// Rounded down, so the remainders are not negative. Requires quotients below 2^48.
struct Division {
  Division(const Vector& integers, int64_t divisor);
  Vector quotients, remainders;
};

// Runs a function of days, once for each day, in place of the call's argument.
Vector TabulateByDay(const Call& call, size_t argument, const Vector& days,
                     Vector (*run)(const Call&));

}  // namespace threescore
