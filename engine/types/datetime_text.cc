// The writers of datetime_text.h.
#include "engine/types/datetime_text.h"

#include "engine/types/calendar.h"
#include "engine/types/datetime_tokens.h"
#include "engine/types/number_text.h"
#include "engine/types/timetz.h"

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

char* WriteYear(CivilDay civil, char* out) {
  return WritePadded(civil.year > 0 ? civil.year : 1 - civil.year, 4, out);
}

char* WriteDay(CivilDay civil, char* out) {
  out = WriteYear(civil, out);
  return WriteTwoDigitsAfter('-', civil.day, WriteTwoDigitsAfter('-', civil.month, out));
}

char* WriteEra(CivilDay civil, char* out) { return civil.year > 0 ? out : WriteBytes(" BC", out); }

// Nothing for zero.
char* WriteFraction(uint64_t micros, char* out) {
  if (micros == 0) return out;
  *out = '.';
  out = WritePadded(micros, 6, out + 1);
  while (out[-1] == '0') --out;
  return out;
}

char* WriteClock(uint64_t micros, char* out, int hour_digits = 2) {
  const uint64_t seconds = micros / kMicrosPerSecond;
  out = WritePadded(seconds / 3600, hour_digits, out);
  out = WriteTwoDigitsAfter(':', seconds % 60, WriteTwoDigitsAfter(':', seconds / 60 % 60, out));
  return WriteFraction(micros % kMicrosPerSecond, out);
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

// "1 year 2 mons -3 days +04:05:06"
char* WritePostgresInterval(Interval interval, char* out) {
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

// Years, months, days, hours, minutes, and the seconds in microseconds.
constexpr size_t kFirstClockField = 3, kSecondsField = 5;
std::array<int64_t, 6> FieldsOf(Interval interval) {
  const int64_t micros = interval.microseconds;
  return {interval.months / 12,    interval.months % 12,           interval.days,
          micros / kMicrosPerHour, micros / kMicrosPerMinute % 60, micros % kMicrosPerMinute};
}

char* WriteField(size_t field, int64_t value, char* out) {
  if (field != kSecondsField) return WriteInteger(value, out);
  if (value < 0) *out++ = '-';
  const uint64_t micros = Magnitude(value);
  return WriteFraction(micros % kMicrosPerSecond, WritePadded(micros / kMicrosPerSecond, 1, out));
}

// "@ 1 year 2 mons -3 days 4 hours ago"
char* WriteVerboseInterval(Interval interval, char* out) {
  constexpr std::string_view kUnits[] = {" year", " mon", " day", " hour", " min", " sec"};
  const auto fields = FieldsOf(interval);
  *out++ = '@';
  int sign = 0;  // Of the first field.
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] == 0) continue;
    if (sign == 0) sign = fields[i] < 0 ? -1 : 1;
    const int64_t value = fields[i] * sign;
    out = WriteBytes(kUnits[i], WriteField(i, value, WriteBytes(" ", out)));
    if (i == kSecondsField ? std::abs(value) != kMicrosPerSecond : value != 1) *out++ = 's';
  }
  return WriteBytes(sign == 0 ? " 0" : sign < 0 ? " ago" : "", out);
}

// "1-2", "-3 4:05:06", or for what the standard lacks "+1-2 -3 +4:05:06".
char* WriteStandardInterval(Interval interval, char* out) {
  const int64_t months = interval.months, days = interval.days, micros = interval.microseconds;
  if (months == 0 && days == 0 && micros == 0) return WriteBytes("0", out);
  const bool mixed =
      months != 0 ? days != 0 || micros != 0 : (days < 0 && micros > 0) || (days > 0 && micros < 0);
  const auto write_sign = [&](int64_t value) {
    if (mixed) *out++ = value < 0 ? '-' : '+';
  };
  if (!mixed && (months < 0 || days < 0 || micros < 0)) *out++ = '-';
  if (mixed || months != 0) {
    write_sign(months);
    out = WriteBytes("-", WriteInteger(std::abs(months) / 12, out));
    out = WriteInteger(std::abs(months) % 12, out);
    if (!mixed) return out;
    *out++ = ' ';
  }
  if (mixed || days != 0) {
    write_sign(days);
    out = WriteBytes(" ", WriteInteger(std::abs(days), out));
  }
  write_sign(micros);
  return WriteClock(Magnitude(micros), out, 1);
}

// "P1Y2M-3DT4H"
char* WriteIsoInterval(Interval interval, char* out) {
  const auto fields = FieldsOf(interval);
  if (fields == decltype(fields){}) return WriteBytes("PT0S", out);
  *out++ = 'P';
  for (size_t i = 0; i < fields.size(); ++i) {
    if (i == kFirstClockField && interval.microseconds != 0) *out++ = 'T';
    if (fields[i] == 0) continue;
    out = WriteField(i, fields[i], out);
    *out++ = "YMDHMS"[i];
  }
  return out;
}

}  // namespace

char* WriteDate(int64_t date, char* out) {
  if (IsInfiniteDate(date)) return WriteInfinity(date, out);
  const CivilDay civil = CivilFromDate(date);
  return WriteEra(civil, WriteDay(civil, out));
}

char* WriteTime(int64_t time, char* out) { return WriteClock(time, out); }

char* WriteTimeTz(int64_t packed, char* out) {
  const TimeTz zoned = TimeTz::Unpack(packed);
  return WriteOffset(zoned.offset, WriteClock(zoned.time, out));
}

char* WriteTimestamp(int64_t timestamp, char* out) {
  if (IsInfiniteTimestamp(timestamp)) return WriteInfinity(timestamp, out);
  return WriteLocalTime(timestamp, std::nullopt, out);
}

char* WriteTimestampTz(int64_t instant, const TimeZone& zone, char* out) {
  if (IsInfiniteTimestamp(instant)) return WriteInfinity(instant, out);
  const int64_t offset = zone.OffsetAt(instant);
  return WriteLocalTime(instant + offset, offset, out);
}

TraditionalWriter::TraditionalWriter(TypeId type, const FormatSettings& settings)
    : type_(type),
      style_(settings.date_style),
      day_first_(style_ == DateOutput::kGerman || settings.date_order == DateOrder::kDmy),
      zone_(type == TypeId::kTimestampTz ? TimeZone::Get(settings.time_zone) : TimeZone()) {}

char* TraditionalWriter::WriteNumericDay(CivilDay civil, char* out) const {
  const char separator = style_ == DateOutput::kSql      ? '/'
                         : style_ == DateOutput::kGerman ? '.'
                                                         : '-';
  out = WritePadded(day_first_ ? civil.day : civil.month, 2, out);
  out = WriteTwoDigitsAfter(separator, day_first_ ? civil.month : civil.day, out);
  *out = separator;
  return WriteYear(civil, out + 1);
}

char* TraditionalWriter::operator()(int64_t value, char* out) const {
  constexpr size_t kMaxAbbreviationBytes = 10;
  if (type_ == TypeId::kDate) {
    if (IsInfiniteDate(value)) return WriteInfinity(value, out);
    return WriteEra(CivilFromDate(value), WriteNumericDay(CivilFromDate(value), out));
  }
  if (IsInfiniteTimestamp(value)) return WriteInfinity(value, out);
  const int64_t local = value + zone_.OffsetAt(value);
  const CivilDay civil = CivilFromDate(DateOf(local));
  if (style_ == DateOutput::kPostgres) {
    out = WriteBytes(kDayNames[DaysSinceMonday(DateOf(local))].substr(0, 3), out);
    if (day_first_) out = WriteTwoDigitsAfter(' ', civil.day, out);
    out = WriteBytes(kMonthNames[civil.month - 1].substr(0, 3), WriteBytes(" ", out));
    if (!day_first_) out = WriteTwoDigitsAfter(' ', civil.day, out);
  } else {
    out = WriteNumericDay(civil, out);
  }
  out = WriteClock(TimeOf(local), WriteBytes(" ", out));
  if (style_ == DateOutput::kPostgres) out = WriteYear(civil, WriteBytes(" ", out));
  if (type_ == TypeId::kTimestampTz) {
    out = WriteBytes(zone_.AbbreviationAt(value).substr(0, kMaxAbbreviationBytes),
                     WriteBytes(" ", out));
  }
  return WriteEra(civil, out);
}

char* WriteInterval(Interval interval, IntervalOutput style, char* out) {
  constexpr std::array kWriters = {WritePostgresInterval, WriteVerboseInterval,
                                   WriteStandardInterval, WriteIsoInterval};
  return kWriters[static_cast<int>(style)](interval, out);
}

}  // namespace threescore
