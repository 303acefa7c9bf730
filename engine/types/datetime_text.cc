// The writers of datetime_text.h.
#include "engine/types/datetime_text.h"

#include "engine/types/calendar.h"
#include "engine/types/number_text.h"

namespace threescore {
namespace {

// Requires value < 100.
char* WriteTwoDigitsAfter(char separator, uint32_t value, char* out) {
  *out = separator;
  WriteLastDigits(value, 2, out + 3);
  return out + 3;
}

char* WriteInfinity(int64_t value, char* out) {
  return WriteBytes(value < 0 ? "-infinity" : "infinity", out);
}

char* WriteDay(CivilDay civil, char* out) {
  out = WritePadded(civil.year > 0 ? civil.year : 1 - civil.year, 4, out);
  return WriteTwoDigitsAfter('-', civil.day, WriteTwoDigitsAfter('-', civil.month, out));
}

char* WriteEra(CivilDay civil, char* out) { return civil.year > 0 ? out : WriteBytes(" BC", out); }

char* WriteClock(uint64_t micros, char* out) {
  const uint64_t seconds = micros / kMicrosPerSecond, fraction = micros % kMicrosPerSecond;
  out = WritePadded(seconds / 3600, 2, out);
  out = WriteTwoDigitsAfter(':', seconds % 60, WriteTwoDigitsAfter(':', seconds / 60 % 60, out));
  if (fraction == 0) return out;
  *out = '.';
  out = WritePadded(fraction, 6, out + 1);
  while (out[-1] == '0') --out;
  return out;
}

// "+05", "+05:30" or "+05:53:28".
char* WriteOffset(int64_t offset, char* out) {
  *out = offset < 0 ? '-' : '+';
  const uint64_t micros = Magnitude(offset);
  char* const end = WriteClock(micros, out + 1);
  return end - (micros % kMicrosPerHour == 0 ? 6 : micros % kMicrosPerMinute == 0 ? 3 : 0);
}

char* WriteLocalTime(int64_t local, std::optional<int64_t> offset, char* out) {
  const CivilDay civil = CivilFromDate(DateOf(local));
  out = WriteDay(civil, out);
  *out = ' ';
  out = WriteClock(TimeOf(local), out + 1);
  return WriteEra(civil, offset ? WriteOffset(*offset, out) : out);
}

}  // namespace

char* WriteDate(int64_t date, char* out) {
  if (IsInfiniteDate(date)) return WriteInfinity(date, out);
  const CivilDay civil = CivilFromDate(date);
  return WriteEra(civil, WriteDay(civil, out));
}

char* WriteTime(int64_t time, char* out) { return WriteClock(time, out); }

char* WriteTimestamp(int64_t timestamp, char* out) {
  if (IsInfiniteTimestamp(timestamp)) return WriteInfinity(timestamp, out);
  return WriteLocalTime(timestamp, std::nullopt, out);
}

char* WriteTimestampTz(int64_t instant, const TimeZone& zone, char* out) {
  if (IsInfiniteTimestamp(instant)) return WriteInfinity(instant, out);
  const int64_t offset = zone.OffsetAt(instant);
  return WriteLocalTime(instant + offset, offset, out);
}

char* WriteInterval(Interval interval, char* out) {
  char* const start = out;
  bool after_negative = false;
  const auto begin_part = [&](int64_t value) {
    if (out != start) *out++ = ' ';
    if (value < 0 || after_negative) *out++ = value < 0 ? '-' : '+';
    after_negative = value < 0;
  };
  const std::pair<int64_t, std::string_view> parts[] = {
      {interval.months / 12, " year"}, {interval.months % 12, " mon"}, {interval.days, " day"}};
  for (const auto& [count, unit] : parts) {
    if (count == 0) continue;
    begin_part(count);
    out = WriteBytes(unit, WritePadded(Magnitude(count), 1, out));
    if (count != 1) *out++ = 's';
  }
  if (interval.microseconds == 0 && out != start) return out;
  begin_part(interval.microseconds);
  return WriteClock(Magnitude(interval.microseconds), out);
}

}  // namespace threescore
