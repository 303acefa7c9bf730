// to_char of timestamps and intervals.
#include "engine/functions/datetime.h"
#include "engine/functions/formatting/date_picture.h"
#include "engine/functions/formatting/picture.h"
#include "engine/functions/parameters.h"
#include "engine/types/number_text.h"
#include "engine/types/scan.h"

namespace threescore::formatting {
namespace {

using enum DateField;

// The fields of a timestamp, or of an interval, where each may be negative or zero.
struct Moment {
  int64_t YearShown(int64_t year) const { return is_interval || year > 0 ? year : 1 - year; }
  int64_t DayOfYear() const {
    if (is_interval) return (civil.year * 12 + civil.month) * kDaysPerMonth + civil.day;
    return date - DateFromCivil({civil.year, 1, 1}) + 1;
  }
  int64_t IsoYear() const { return CivilFromDate(date - DaysSinceMonday(date) + 3).year; }
  int64_t IsoDayOfYear() const { return date - StartOfIsoYear(IsoYear()) + 1; }
  int64_t Hour() const { return micros / kMicrosPerHour; }

  bool is_interval = false;
  int64_t date = 0, micros = 0, offset = 0;
  CivilDay civil{};
  std::string_view zone;
};

void RequireCalendar(const Moment& moment) {
  if (!moment.is_interval) return;
  throw SqlError(SqlState::kInvalidDatetimeFormat,
                 "invalid format specification for an interval value")
      .Hint("Intervals are not tied to specific calendar dates.");
}

int64_t LastDigits(int64_t year, int width) {
  return width == 4 ? year : year % static_cast<int64_t>(PowerOfTen(width));
}

int64_t NumberOf(const DateItem& item, const Moment& moment) {
  const CivilDay& civil = moment.civil;
  switch (item.field) {
    case kHour12:
      return moment.Hour() % 12 == 0 ? 12 : moment.Hour() % 12;
    case kHour:
      return moment.Hour();
    case kMinute:
      return moment.micros / kMicrosPerMinute % 60;
    case kSecond:
      return moment.micros / kMicrosPerSecond % 60;
    case kFraction:
      return moment.micros % kMicrosPerSecond / static_cast<int64_t>(PowerOfTen(6 - item.width));
    case kSecondOfDay:
      return moment.micros / kMicrosPerSecond;
    case kYear:
      return LastDigits(moment.YearShown(civil.year), item.width);
    case kCentury:
      if (moment.is_interval) return civil.year / 100;
      return civil.year > 0 ? (civil.year + 99) / 100 : civil.year / 100 - 1;
    case kQuarter:
      return (civil.month - 1) / 3 + 1;
    case kMonth:
      return civil.month;
    case kWeek:
      return (moment.DayOfYear() - 1) / 7 + 1;
    case kWeekOfMonth:
      return (int64_t{civil.day} - 1) / 7 + 1;
    case kDayOfYear:
      return moment.DayOfYear();
    case kDay:
      return civil.day;
    case kJulianDay:
      return moment.date + kJulianEpochDays;
    case kIsoYear:
      return LastDigits(moment.YearShown(moment.IsoYear()), item.width);
    case kIsoWeek:
      return (moment.IsoDayOfYear() + 6) / 7;
    case kIsoDayOfYear:
      return moment.IsoDayOfYear();
    default:
      RequireCalendar(moment);
      return (DaysSinceMonday(moment.date) + (item.field == kWeekday)) % 7 + 1;
  }
}

char* WriteSigned(int64_t number, int digits, char* out) {
  *out = '-';
  return WritePadded(Magnitude(number), std::max(digits, 1), out + (number < 0));
}

char* WriteNumber(const DateItem& item, const Moment& moment, char* out) {
  if (item.field == kGroupedYear) {
    const int64_t year = moment.YearShown(moment.civil.year);
    out = WriteBytes(",", WriteInteger(year / 1000, out));
    return WriteSigned(year % 1000, year % 1000 < 0 ? 2 : 3, out);
  }
  const int64_t number = NumberOf(item, moment);
  int digits =
      item.field == kFraction || (item.fill && item.field != kSecondOfDay) ? item.width : 1;
  if (number < 0) {
    // In these the sign takes the place of a digit.
    digits -= item.field == kFraction || item.field == kDay || item.field == kDayOfYear ||
              item.field == kWeek || (item.field == kIsoYear && moment.civil.year >= 0);
  } else if (item.field == kHour12 && item.fill && moment.Hour() < 0) {
    ++digits;
  }
  return WriteSigned(number, digits, out);
}

std::string_view WordOf(const DateItem& item, const Moment& moment) {
  const CivilDay& civil = moment.civil;
  if (item.field == kMeridiem) return item.words[moment.Hour() % 24 >= 12];
  if (item.field == kRomanMonth) {
    if (civil.month == 0 && civil.year == 0) return {};
    if (civil.month == 0) return item.words[civil.year > 0 ? 11 : 0];
    return item.words[civil.month > 0 ? civil.month - 1 : 12 + civil.month];
  }
  RequireCalendar(moment);
  if (item.field == kEra) return item.words[civil.year <= 0];
  return item.words[item.field == kMonthName ? civil.month - 1 : DaysSinceMonday(moment.date)];
}

char* WriteZone(const DateItem& item, const Moment& moment, char* out) {
  RequireCalendar(moment);
  if (item.field == kZoneName) {
    for (const char c : moment.zone) *out++ = item.text == "tz" ? LowerAscii(c) : c;
    return out;
  }
  const uint64_t seconds = Magnitude(moment.offset) / kMicrosPerSecond;
  if (item.field != kOffsetMinutes) {
    *out = moment.offset < 0 ? '-' : '+';
    out = WritePadded(seconds / 3600, item.fill || item.field != kOffset ? 2 : 1, out + 1);
    if (item.field == kOffsetHours || seconds % 3600 == 0) return out;
    *out++ = ':';
  }
  return WritePadded(seconds / 60 % 60, 2, out);
}

void Print(const DatePicture& picture, const Moment& moment, StringBuilder& builder) {
  char* out = builder.Reserve(picture.max_bytes + picture.items.size() * moment.zone.size());
  for (const DateItem& item : picture.items) {
    if (item.field == kLiteral) {
      *out = item.text[0];
      out = item.text.size() == 1 ? out + 1 : WriteBytes(item.text, out);
    } else if (item.field < kHour12) {
      out = WriteBytes(WordOf(item, moment), out);
    } else if (item.field < kZoneName) {
      if (item.field == kQuarter && moment.civil.month == 0) continue;
      const char* const start = out;
      out = WriteNumber(item, moment, out);
      if (item.ordinal != 0)
        out = WriteBytes(OrdinalSuffix({start, out}, item.ordinal == 'T'), out);
    } else if (item.field != kExact) {
      out = WriteZone(item, moment, out);
    }
  }
  builder.Commit(out);
}

// Requires a year of four digits.
void PrintFixed(const FixedLayout& layout, const Moment& moment, StringBuilder& builder) {
  const auto seconds = static_cast<uint32_t>(moment.micros / kMicrosPerSecond);
  const uint32_t values[] = {static_cast<uint32_t>(moment.civil.year),
                             static_cast<uint32_t>(moment.civil.month),
                             static_cast<uint32_t>(moment.civil.day),
                             seconds / 3600,
                             seconds / 60 % 60,
                             seconds % 60};
  char* const out = builder.Reserve(layout.size);
  std::memcpy(out, layout.text.data(), FixedLayout::kMaxBytes);  // Into the buffer's slack.
#pragma unroll
  for (size_t i = 0; i < std::size(values); ++i) {
    const int width = i == 0 ? 4 : 2;
    if (layout.places[i] >= 0) WriteLastDigits(values[i], width, out + layout.places[i] + width);
  }
  builder.Commit(out + layout.size);
}

template <bool Zoned>
void PrintTimestamp(StringBuilder& out, const TimeZone& zone, int64_t timestamp,
                    const Compiled<DatePicture>& picture) {
  if (IsInfiniteTimestamp(timestamp)) return;
  const int64_t offset = zone.OffsetAt(timestamp), local = timestamp + offset;
  Moment moment{.date = DateOf(local), .micros = TimeOf(local), .offset = offset};
  if (picture.has_date) moment.civil = CivilFromDate(moment.date);
  if (picture.fixed && moment.civil.year <= 9999 && (moment.civil.year > 0 || !picture.has_date)) {
    return PrintFixed(*picture.fixed, moment, out);
  }
  if (Zoned) moment.zone = zone.AbbreviationAt(timestamp);
  Print(picture, moment, out);
}

void PrintInterval(StringBuilder& out, Interval interval, const Compiled<DatePicture>& picture) {
  const CivilDay civil{interval.months / 12, interval.months % 12, interval.days};
  const int64_t months = int64_t{interval.months} - 1;
  const int64_t date = DateFromCivil(
      {FloorDivide(months, 12), static_cast<int>(FloorModulo(months, 12)) + 1, interval.days});
  Print(picture, {true, date, interval.microseconds, 0, civil}, out);
}

// An infinity and an empty picture give NULL.
template <auto PrintRow>
Vector ToChar(const Call& call) {
  const Vector &values = call.arguments[0], &pictures = call.arguments[1];
  Vector texts = Rowwise<PrintRow>(call);
  const std::string_view* printed = texts.values<std::string_view>();
  return WithNullsWhere(std::move(texts), [&](size_t row) {
    return printed[row].empty() &&
           (StringAt(pictures, row).empty() ||
            (HasBounds(values) && IsInfiniteTimestamp(IntegerAt(values, row))));
  });
}

}  // namespace
}  // namespace threescore::formatting

namespace threescore {

void RegisterDatePrinting(FunctionRegistry& registry) {
  using enum TypeId;
  using namespace formatting;  // NOLINT: this file's own functions.
  AddScalars(registry,
             {{"to_char", {kTimestamp, kText}, kText, ToChar<PrintTimestamp<false>>, kStable},
              {"to_char", {kTimestampTz, kText}, kText, ToChar<PrintTimestamp<true>>, kStable},
              {"to_char", {kInterval, kText}, kText, ToChar<PrintInterval>, kStable}});
}

}  // namespace threescore
