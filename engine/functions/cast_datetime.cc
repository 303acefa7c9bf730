// The kernels of cast_kernels.h among dates, times and intervals.
#include "engine/functions/cast_kernels.h"
#include "engine/functions/datetime.h"
#include "engine/functions/rowwise.h"
#include "engine/functions/tabulate.h"
#include "engine/functions/timestamp_kernels.h"
#include "engine/types/timetz.h"
#include "engine/types/typmod.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore::casts {
namespace {

int64_t Fit(const Call& call, int64_t micros) {
  if (call.result_type.typmod < 0) return micros;
  if (call.result_type.id == TypeId::kTimeTz)
    return ApplyTypmod(call.result_type, Value(micros)).integer();
  if (IsInfiniteTimestamp(micros)) return micros;
  const auto step = static_cast<int64_t>(PowerOfTen(6 - call.result_type.typmod));
  return DivideRounding(micros, step) * step;
}

int64_t LocalMidnight(const TimeZone& zone, int64_t date) { return zone.FromLocal(Midnight(date)); }

int64_t LocalDate(const TimeZone& zone, int64_t timestamp) {
  return DateOfAny(zone.ToLocal(timestamp));
}

std::optional<int64_t> LocalTime(const Call& call, const TimeZone& zone, int64_t timestamp) {
  if (IsInfiniteTimestamp(timestamp)) return std::nullopt;
  return Fit(call, TimeOf(zone.ToLocal(timestamp)));
}

int64_t LocalTimestamp(const Call& call, const TimeZone& zone, int64_t instant) {
  return Fit(call, zone.ToLocal(instant));
}

int64_t Instant(const Call& call, const TimeZone& zone, int64_t local) {
  return Fit(call, zone.FromLocal(local));
}

Interval SinceMidnight(const Call& call, int64_t time) {
  return ApplyTypmod(call.result_type, Value(Interval{.microseconds = time})).interval();
}

int64_t TimeOfInterval(const Call& call, Interval interval) {
  return Fit(call, TimeOf(interval.microseconds));
}

int64_t WithoutZone(const Call& call, int64_t packed) {
  return Fit(call, TimeTz::Unpack(packed).time);
}

int64_t WithTodaysZone(const Call& call, const TimeZone& zone, int64_t time) {
  const int64_t today = DateOf(zone.ToLocal(call.environment.transaction_time));
  return Fit(call, TimeTz{time, zone.OffsetOfLocal(Midnight(today) + time)}.Pack());
}

std::optional<int64_t> ZonedTime(const Call& call, const TimeZone& zone, int64_t instant) {
  if (IsInfiniteTimestamp(instant)) return std::nullopt;
  const int64_t offset = zone.OffsetAt(instant);
  return Fit(call, TimeTz{TimeOf(instant + offset), offset}.Pack());
}

}  // namespace

Vector DateToTimestamp(const Call& call) {
  const Vector dates = Narrow(call.arguments[0]);
  const auto [first, last] = dates.bounds;
  if (!IsDateInRange(first) || !IsTimestampInRange(Int128{last} * kMicrosPerDay)) {
    return Rowwise<Midnight>(call);
  }
  Vector result = AllocateLike(dates, Layout::kInt64);
  VisitInteger(dates.layout, [&]<typename T>(T) {
    ForEachRow(SlotCount(dates), [in = dates.values<T>(), out = result.mutable_values<int64_t>()](
                                     size_t i) { out[i] = in[i] * kMicrosPerDay; });
  });
  result.bounds = {first * kMicrosPerDay, last * kMicrosPerDay};
  return result;
}

Vector DateToTimestampTz(const Call& call) { return Tabulate(call, 0, Rowwise<LocalMidnight>); }

Vector TimestampToDate(const Call& call) {
  if (!AreUsualTimestamps(call.arguments[0])) return Rowwise<LocalDate>(call);
  return Narrow(
      Division(LocalTimestamps(call.arguments[0], ZoneOfCall(call)), kMicrosPerDay).quotients);
}

Vector TimestampToTime(const Call& call) { return Rowwise<LocalTime>(call); }
Vector TimestampToTimestampTz(const Call& call) { return Rowwise<Instant>(call); }
Vector TimestampTzToTimestamp(const Call& call) { return Rowwise<LocalTimestamp>(call); }
Vector FitTime(const Call& call) { return Rowwise<Fit>(call); }
Vector TimeTzToTime(const Call& call) { return Rowwise<WithoutZone>(call); }
Vector TimeToTimeTz(const Call& call) { return Rowwise<WithTodaysZone>(call); }
Vector TimestampTzToTimeTz(const Call& call) { return Rowwise<ZonedTime>(call); }
Vector TimeToInterval(const Call& call) { return Rowwise<SinceMidnight>(call); }
Vector IntervalToTime(const Call& call) { return Rowwise<TimeOfInterval>(call); }

}  // namespace threescore::casts
