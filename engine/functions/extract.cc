// extract, whose result is numeric, and date_part, which is the same as a float.
#include "engine/functions/cast_kernels.h"
#include "engine/functions/datetime.h"
#include "engine/functions/tabulate.h"
#include "engine/functions/timestamp_kernels.h"
#include "engine/types/timetz.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

using enum TimeUnit;

// Each field is worked out as an integer, with this many implied decimals.
int ScaleOf(TypeId type, TimeUnit unit) {
  if (unit == kSecond || (unit == kEpoch && type != TypeId::kDate)) return 6;
  return unit == kMillisecond ? 3 : 0;
}

// Requires a unit up to kHour.
int64_t ClockField(TimeUnit unit, int64_t micros) {
  if (unit == kHour) return micros / kMicrosPerHour;
  return unit == kMinute ? micros / kMicrosPerMinute % 60 : micros % kMicrosPerMinute;
}

// Requires kZone or later.
int64_t ZoneField(TimeUnit unit, int64_t offset) {
  if (unit == kZone) return offset / kMicrosPerSecond;
  return ClockField(unit == kZoneHour ? kHour : kMinute, offset);
}

// Which span of that many years it is in: from 1, or from -1 backwards.
int64_t OrdinalOfYear(int64_t year, int64_t years) {
  const int64_t span = FloorDivide(year - 1, years);
  return span + (span >= 0);
}

int64_t DaysIntoYear(int64_t date) {
  return date - DateFromCivil({CivilFromDate(date).year, 1, 1});
}

int64_t DateField(const Call& call, TimeUnit unit, int64_t date) {
  const CivilDay civil = CivilFromDate(date);
  // An ISO week belongs to the year of its Thursday.
  const auto thursday = [=] { return date - DaysSinceMonday(date) + 3; };
  switch (unit) {
    case kDay:
      return civil.day;
    case kMonth:
      return civil.month;
    case kQuarter:
      return (civil.month + 2) / 3;
    case kYear:
      return OrdinalOfYear(civil.year, 1);
    case kDecade:
      return FloorDivide(civil.year, 10);
    case kCentury:
    case kMillennium:
      return OrdinalOfYear(civil.year, MonthsIn(unit) / 12);
    case kWeek:
      return DaysIntoYear(thursday()) / 7 + 1;
    case kIsoYear:
      return OrdinalOfYear(CivilFromDate(thursday()).year, 1);
    case kDayOfWeek:
      return (DaysSinceMonday(date) + 1) % 7;
    case kIsoDayOfWeek:
      return DaysSinceMonday(date) + 1;
    case kDayOfYear:
      return DaysIntoYear(date) + 1;
    case kJulian:
      return date + kJulianEpochDays;
    case kEpoch:
      return date * 86'400 + kUnixEpochMicros / kMicrosPerSecond;
    default:
      // date_part takes a date as its midnight.
      if (unit <= kHour && call.result_type.id == TypeId::kFloat8) return 0;
      ThrowUnsupportedUnit(call, unit);
  }
}

// Requires a finite value. Of a timestamp's kJulian and kEpoch, see ExactField.
int64_t TimestampField(const Call& call, const TimeZone& zone, TimeUnit unit, int64_t timestamp) {
  const int64_t offset = zone.OffsetAt(timestamp);
  if (unit <= kHour) return ClockField(unit, TimeOf(timestamp + offset));
  if (unit >= kZone && call.argument_types[1].id == TypeId::kTimestampTz)
    return ZoneField(unit, offset);
  return DateField(call, unit, DateOf(timestamp + offset));
}

bool IsTimeOfDay(TypeId type) { return type == TypeId::kTime || type == TypeId::kTimeTz; }

bool IsInfinite(TypeId type, int64_t value) {
  return type == TypeId::kDate ? IsInfiniteDate(value) : IsInfiniteTimestamp(value);
}

std::optional<Numeric> ExactField(const Call& call, const TimeZone& zone, TimeUnit unit,
                                  int64_t value) {
  const TypeId type = call.argument_types[1].id;
  const int scale = ScaleOf(type, unit);
  if (IsTimeOfDay(type)) {
    const TimeTz zoned = type == TypeId::kTimeTz ? TimeTz::Unpack(value) : TimeTz{value, 0};
    if (unit >= kZone && type == TypeId::kTimeTz) return Numeric(ZoneField(unit, zoned.offset), 0);
    if (unit > kHour && unit != kEpoch) ThrowUnsupportedUnit(call, unit);
    return Numeric(unit == kEpoch ? zoned.time - zoned.offset : ClockField(unit, zoned.time),
                   scale);
  }
  if (IsInfinite(type, value)) {
    // For its check of the unit.
    if (type == TypeId::kDate && call.result_type.id == TypeId::kNumeric) DateField(call, unit, 0);
    const bool grows =
        (unit >= kYear && unit <= kMillennium) || (unit >= kIsoYear && unit <= kEpoch);
    return grows ? std::optional(Numeric::Infinity(value < 0)) : std::nullopt;
  }
  if (type == TypeId::kDate) return Numeric(DateField(call, unit, value), scale);
  if (unit == kEpoch) return Numeric(Int128{value} + kUnixEpochMicros, scale);
  Numeric field(TimestampField(call, zone, unit, value), scale);
  if (unit != kJulian) return field;
  return field + Numeric(TimeOf(zone.ToLocal(value)), 0) / Numeric(kMicrosPerDay, 0);
}

[[gnu::always_inline]] inline Int128 IntervalField(const Call& call, TimeUnit unit,
                                                   Interval interval) {
  const int months = interval.months % 12;
  if (unit <= kHour) return ClockField(unit, interval.microseconds);
  if (unit == kDay) return interval.days;
  if (unit == kMonth) return months;
  if (unit == kQuarter) return months / 3 + 1;
  if (unit >= kYear && unit <= kMillennium) return interval.months / MonthsIn(unit);
  if (unit != kEpoch) ThrowUnsupportedUnit(call, unit);
  // Here a year has 365.25 days, not 360.
  return interval.Span() + Int128{interval.months / 12} * (21 * kMicrosPerDay / 4);
}

Numeric ExactIntervalField(const Call& call, TimeUnit unit, Interval interval) {
  return {IntervalField(call, unit, interval), ScaleOf(TypeId::kInterval, unit)};
}

Vector IntervalFields(const Call& call, TimeUnit unit) {
  const Vector intervals = Expand(call.arguments[1]);
  Vector fields = Vector::Allocate(Layout::kInt128, call.rows);
  const Interval* const in = intervals.values<Interval>();
  auto* const out = fields.mutable_values<Int128>();
  for (size_t row = 0; row < call.rows; ++row) {
    out[row] = IsNullRow(call, row) ? 0 : IntervalField(call, unit, in[row]);
  }
  return Narrow(fields);
}

// Requires usual timestamps. Nullopt for the rarer units.
std::optional<Vector> TimestampFields(const Call& call, TimeUnit unit) {
  if (unit == kEpoch) return AddUnchecked(call.arguments[1], kUnixEpochMicros);
  if (unit >= kJulian) return std::nullopt;
  const Vector locals = LocalTimestamps(call.arguments[1], ZoneOfCall(call));
  if (unit > kHour)
    return TabulateByDay(call, 1, Division(locals, kMicrosPerDay).quotients, Rowwise<DateField>);
  if (unit < kMinute) return Narrow(Division(locals, kMicrosPerMinute).remainders);
  const Division of_larger(locals, unit == kHour ? kMicrosPerDay : kMicrosPerHour);
  return Narrow(Division(of_larger.remainders, MicrosIn(unit)).quotients);
}

// Usual dates and timestamps give their fields as integers, with no Numeric per row.
Vector Fields(const Call& call) {
  const TypeId type = call.argument_types[1].id;
  if (!IsKnown(call.arguments[0])) {
    return type == TypeId::kInterval ? Rowwise<ExactIntervalField>(call)
                                     : Rowwise<ExactField>(call);
  }
  const TimeUnit unit = UnitOfFirstRow(call);
  std::optional<Vector> fields;
  if (type == TypeId::kInterval) {
    fields = IntervalFields(call, unit);
  } else if (IsTimeOfDay(type)) {
    if (type == TypeId::kTime && unit <= kHour) fields = Rowwise<ClockField>(call);
  } else if (type == TypeId::kDate) {
    if (AreUsualDates(call.arguments[1])) fields = Rowwise<DateField>(call);
  } else if (AreUsualTimestamps(call.arguments[1])) {
    fields = TimestampFields(call, unit);
  }
  if (!fields) return Rowwise<ExactField>(call);
  fields->scale = ScaleOf(type, unit);
  return *std::move(fields);
}

Vector FloatFields(const Call& call) {
  const Vector fields = Fields(call);
  const Type numeric = TypeId::kNumeric;
  Vector floats = casts::ToFloat({{&fields, 1},
                                  {&numeric, 1},
                                  call.result_type,
                                  call.rows,
                                  fields.nulls.get(),
                                  call.environment,
                                  call.cache});
  floats.nulls = fields.nulls;
  return floats;
}

}  // namespace

void RegisterExtract(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"extract", {kText, kDate}, kNumeric, Tabulated<1, Fields>},
                        {"date_part", {kText, kDate}, kFloat8, Tabulated<1, FloatFields>}});
  for (const TypeId type : {kTime, kTimeTz, kTimestamp, kTimestampTz, kInterval}) {
    const int traits = type == kTimestampTz ? kStable : 0;
    AddScalars(registry, {{"extract", {kText, type}, kNumeric, Fields, traits},
                          {"date_part", {kText, type}, kFloat8, FloatFields, traits}});
  }
}

}  // namespace threescore
