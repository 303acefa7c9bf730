// Dates, times and intervals as text, with DateStyle 'ISO, MDY' and IntervalStyle 'postgres'.
// A Write function needs kMaxWrittenBytes of room, and returns the end of what it wrote.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/types/text_form.h"
#include "engine/types/time_zone.h"

namespace threescore {

char* WriteDate(int64_t date, char* out);
char* WriteTime(int64_t time, char* out);
char* WriteTimestamp(int64_t timestamp, char* out);
char* WriteTimestampTz(int64_t instant, const TimeZone& zone, char* out);
char* WriteInterval(Interval interval, char* out);

// Of date, time, timestamp or timestamptz.
int64_t ParseDateTime(TypeId type, std::string_view text, const FormatSettings& settings);
// The typmod only says what a number without a unit means.
Interval ParseInterval(std::string_view text, int32_t typmod);

}  // namespace threescore
