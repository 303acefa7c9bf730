#include "engine/functions/datetime.h"

#include <algorithm>

#include "engine/types/scan.h"

namespace threescore {

rowwise::Argument<TimeZone>::Argument(Dealer& dealer) : zone(ZoneOfCall(dealer.call)) {}

TimeUnit UnitOfFirstRow(const Call& call) {
  rowwise::Dealer dealer{call, nullptr};
  return rowwise::Argument<TimeUnit>(dealer).At(0);
}

TimeZone ZoneOfCall(const Call& call) {
  const auto is_zoned = [](const Type& type) {
    return type.id == TypeId::kTimestampTz || type.id == TypeId::kTimeTz;
  };
  if (is_zoned(call.result_type) || std::ranges::any_of(call.argument_types, is_zoned)) {
    return TimeZone::Get(call.environment.format.time_zone);
  }
  return TimeZone();
}

TimeUnit rowwise::Argument<TimeUnit>::Find(std::string_view name) const {
  const std::string lower = LowerAscii(name);
  if (const std::optional<TimeUnit> unit = FindTimeUnit(lower)) return *unit;
  throw SqlError(SqlState::kInvalidParameterValue, "unit \"{}\" not recognized for type {}", lower,
                 InfoOf(call_.argument_types[1].id).sql_name);
}

void ThrowUnsupportedUnit(const Call& call, TimeUnit unit) {
  throw SqlError(SqlState::kFeatureNotSupported, "unit \"{}\" not supported for type {}",
                 call.arguments[0].constant ? LowerAscii(StringAt(call.arguments[0], 0))
                                            : std::string(NameOf(unit)),
                 InfoOf(call.argument_types[1].id).sql_name);
}

int64_t Midnight(int64_t date) {
  if (IsInfiniteDate(date)) return date < 0 ? INT64_MIN : INT64_MAX;
  if (!IsTimestampInRange(Int128{date} * kMicrosPerDay)) {
    throw SqlError(SqlState::kDatetimeFieldOverflow, "date out of range for timestamp");
  }
  return date * kMicrosPerDay;
}

int64_t AddInterval(int64_t timestamp, Interval interval, const TimeZone& zone) {
  if (IsInfiniteTimestamp(timestamp)) return timestamp;
  if (interval.months != 0) {
    const int64_t local = zone.ToLocal(timestamp);
    CivilDay civil = CivilFromDate(DateOf(local));
    const int64_t months = civil.year * 12 + civil.month - 1 + interval.months;
    civil.year = FloorDivide(months, 12);
    civil.month = static_cast<int>(FloorModulo(months, 12)) + 1;
    civil.day = std::min(civil.day, DaysInMonth(civil.year, civil.month));
    timestamp = zone.FromLocal(
        CheckedTimestamp(Int128{DateFromCivil(civil)} * kMicrosPerDay + TimeOf(local)));
  }
  if (interval.days != 0) {
    timestamp = zone.FromLocal(
        CheckedTimestamp(zone.ToLocal(timestamp) + Int128{interval.days} * kMicrosPerDay));
  }
  return CheckedTimestamp(Int128{timestamp} + interval.microseconds);
}

Interval CheckedInterval(Int128 months, Int128 days, Int128 micros) {
  const Interval interval{static_cast<int64_t>(micros), static_cast<int32_t>(days),
                          static_cast<int32_t>(months)};
  if (interval.microseconds != micros || interval.days != days || interval.months != months) {
    ThrowOutOfRange(TypeId::kInterval);
  }
  return interval;
}

}  // namespace threescore
