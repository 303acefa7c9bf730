// The pieces and words that the text of a date, time or interval is made of.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/types/type.h"

namespace threescore {

struct DateTimeToken {
  enum class Kind : uint8_t {
    kNumber,    // 19990108, 1.5
    kClock,     // 04:05:06.7
    kCompound,  // 1999-01-08, jan/8/99, europe/paris
    kSigned,    // +5, -08:00, -1-2
    kWord,      // january, days, infinity
  };

  Kind kind;
  std::string_view text;  // Without a sign.
  bool negative = false;
};

// Splits text in lower case. Gives nothing if it has stray characters or too many pieces.
std::vector<DateTimeToken> TokenizeDateTime(std::string_view text);

// Why a text is refused. The parsers throw these, and turn them into errors that quote the text.
enum class DateTimeFault : uint8_t { kSyntax, kFieldRange, kMonthOrDayRange, kZoneRange };
[[noreturn]] void ThrowDateTimeFault(DateTimeFault fault, TypeId type, std::string_view text);

// Of h, hmm, h:m or h:m:s after a sign, in microseconds east.
int64_t ParseZoneOffset(std::string_view text, bool negative);

// The fields of a kClock: h:m, h:m:s.f or m:s.f. Only the hours may be out of range.
struct Clock {
  static Clock Parse(std::string_view text, bool minutes_first = false);
  Int128 TotalMicros() const;

  int64_t hours = 0, minutes = 0, seconds = 0, micros = 0;
};

// The value of ".25" and the like, or 0 for no text.
double ParseFraction(std::string_view text);

// What intervals count in, dates are truncated to, and extract can ask for. From small to large,
// up to kMillennium.
enum class TimeUnit : uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  kCentury,
  kMillennium,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kJulian,
  kEpoch,
  kZone,
  kZoneHour,
  kZoneMinute,
};
// Requires lower case.
std::optional<TimeUnit> FindTimeUnit(std::string_view word);
std::string_view NameOf(TimeUnit unit);
// Requires kMicrosecond to kWeek.
int64_t MicrosIn(TimeUnit unit);
// Requires kMonth to kMillennium.
int64_t MonthsIn(TimeUnit unit);

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kDayNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                 "Friday", "Saturday", "Sunday"};

// Of an English name or its abbreviation, in lower case: from 1, or 0 if it is none.
int MonthNumber(std::string_view word);
bool IsWeekday(std::string_view word);

}  // namespace threescore
