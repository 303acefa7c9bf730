// Functions that take a time zone by name or as an interval.
#include <cmath>

#include "engine/functions/datetime.h"
#include "engine/functions/parameters.h"
#include "engine/types/datetime_text.h"
#include "engine/types/number_text.h"
#include "engine/types/scan.h"
#include "engine/types/timetz.h"

namespace threescore {
namespace {

struct NamedZone : TimeZone {
  explicit NamedZone(std::string_view name) : TimeZone(GetInValue(name)) {}
};

struct HomeZone : TimeZone {
  explicit HomeZone(std::string_view name) : TimeZone(GetInValue(name).Home()) {}
};

// make_timestamptz reads "+02" as ISO does, and not as POSIX.
struct ZoneOrOffset : TimeZone {
  explicit ZoneOrOffset(std::string_view name) : TimeZone(Read(name)) {}

  static TimeZone Read(std::string_view name) {
    if (!name.empty() && IsDigit(name[0])) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     "invalid input syntax for type numeric time zone: \"{}\"", name)
          .Hint(R"(Numeric time zones must have "-" or "+" as first character.)");
    }
    if (!name.starts_with('+') && !name.starts_with('-')) return GetInValue(name);
    try {
      return TimeZone(ParseZoneOffset(name.substr(1), name[0] == '-'));
    } catch (const DateTimeFault fault) {
      if (fault == DateTimeFault::kSyntax) return GetInValue(name);
      throw SqlError(SqlState::kInvalidParameterValue, "numeric time zone \"{}\" out of range",
                     name);
    }
  }
};

TimeZone ZoneOf(const Call& call, Interval offset) {
  if (offset.months != 0 || offset.days != 0) {
    char text[kMaxWrittenBytes];
    const char* end = WriteInterval(offset, call.environment.format.interval_style, text);
    throw SqlError(SqlState::kInvalidParameterValue,
                   "interval time zone \"{}\" must not include months or days",
                   std::string_view(text, end));
  }
  return TimeZone(offset.microseconds / kMicrosPerSecond * kMicrosPerSecond);
}

// AT TIME ZONE, for a value of the type.
template <TypeId Type>
int64_t Convert(const Call& call, const TimeZone& zone, int64_t value) {
  if (Type == TypeId::kTimestampTz) return zone.ToLocal(value);
  if (Type == TypeId::kTimestamp) return zone.FromLocal(value);
  const TimeTz old = TimeTz::Unpack(value);
  const int64_t offset = zone.OffsetAt(call.environment.transaction_time);
  if (std::abs(offset) > 8 * kMicrosPerDay) {
    throw SqlError(SqlState::kInvalidTimeZoneDisplacement, "time zone displacement out of range");
  }
  return TimeTz{TimeOf(old.time - old.offset + offset), offset}.Pack();
}

template <TypeId Type>
int64_t AtNamedZone(const Call& call, const Compiled<NamedZone>& zone, int64_t value) {
  return Convert<Type>(call, zone, value);
}

template <TypeId Type>
int64_t AtOffset(const Call& call, Interval offset, int64_t value) {
  return Convert<Type>(call, ZoneOf(call, offset), value);
}

int64_t TruncateInZone(const Call& call, TimeUnit unit, int64_t instant,
                       const Compiled<HomeZone>& zone) {
  return TruncateTimestamp(call, zone, unit, instant);
}

int64_t MakeInZone(int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                   double second, const Compiled<ZoneOrOffset>& zone) {
  return MakeTimestamp(zone, year, month, day, hour, minute, second);
}

template <TypeId Type>
void AddAtTimeZone(FunctionRegistry& registry, TypeId result, int traits = 0) {
  AddScalars(registry,
             {{"timezone", {TypeId::kText, Type}, result, Rowwise<AtNamedZone<Type>>, traits},
              {"timezone", {TypeId::kInterval, Type}, result, Rowwise<AtOffset<Type>>}});
}

}  // namespace

void RegisterZoneFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  AddAtTimeZone<kTimestampTz>(registry, kTimestamp);
  AddAtTimeZone<kTimestamp>(registry, kTimestampTz);
  AddAtTimeZone<kTimeTz>(registry, kTimeTz, kStable);
  AddScalars(registry, {{"date_trunc",
                         {kText, kTimestampTz, kText},
                         kTimestampTz,
                         Rowwise<TruncateInZone>,
                         kStable}});
  registry.Add(ScalarFunction{
      {.name = "make_timestamptz",
       .arguments = {kInt4, kInt4, kInt4, kInt4, kInt4, kFloat8, kText},
       .result = kTimestampTz,
       .argument_names = {"year", "month", "mday", "hour", "min", "sec", "timezone"}},
      Rowwise<MakeInZone>,
      Volatility::kStable});
}

}  // namespace threescore
