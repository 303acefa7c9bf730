// Dates, times and intervals as text. A Write function needs kMaxWrittenBytes of room, and returns
// the end of what it wrote.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/types/text_form.h"
#include "engine/types/time_zone.h"

namespace threescore {

// In the ISO style.
char* WriteDate(int64_t date, char* out);
char* WriteTime(int64_t time, char* out);
char* WriteTimeTz(int64_t packed, char* out);
char* WriteTimestamp(int64_t timestamp, char* out);
char* WriteTimestampTz(int64_t instant, const TimeZone& zone, char* out);

// Writes a date, timestamp or timestamptz in a style other than ISO.
class TraditionalWriter {
 public:
  TraditionalWriter(TypeId type, const FormatSettings& settings);
  char* operator()(int64_t value, char* out) const;

 private:
  char* WriteNumericDay(CivilDay civil, char* out) const;

  TypeId type_;
  DateOutput style_;
  bool day_first_;
  TimeZone zone_;
};

char* WriteInterval(Interval interval, IntervalOutput style, char* out);

// Of date, time, timetz, timestamp or timestamptz.
int64_t ParseDateTime(TypeId type, std::string_view text, const FormatSettings& settings);
// The typmod only says what a number without a unit means.
Interval ParseInterval(std::string_view text, int32_t typmod, IntervalOutput style);

}  // namespace threescore
