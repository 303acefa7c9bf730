// The writers of the types whose text is at most kMaxWrittenBytes long, for single values and for
// loops over vectors alike.
#pragma once

#include "engine/types/datetime_text.h"
#include "engine/types/number_text.h"

namespace threescore {

// If `type` is one, calls visit(Held{}, write) and returns true. Held is int64_t, double or
// Interval; write(held, out) returns the end of what it wrote.
template <typename Visit>
bool VisitShortTextWriter(TypeId type, const FormatSettings& settings, const Visit& visit) {
  using enum TypeId;
  if (IsInteger(type) || type == kOid) {
    visit(int64_t{}, [](int64_t integer, char* out) { return WriteInteger(integer, out); });
  } else if (IsFloat(type)) {
    visit(double{}, [type, extra_digits = settings.extra_float_digits](double real, char* out) {
      return WriteFloat(type, real, extra_digits, out);
    });
  } else if (type == kBool) {
    visit(int64_t{}, [](int64_t truth, char* out) { return WriteBytes(truth ? "t" : "f", out); });
  } else if (type == kTime || type == kTimeTz) {
    visit(int64_t{}, type == kTime ? WriteTime : WriteTimeTz);
  } else if (settings.date_style != DateOutput::kIso && InfoOf(type).category == 'D') {
    visit(int64_t{}, TraditionalWriter(type, settings));
  } else if (type == kDate || type == kTimestamp) {
    visit(int64_t{}, type == kDate ? WriteDate : WriteTimestamp);
  } else if (type == kTimestampTz) {
    visit(int64_t{}, [zone = TimeZone::Get(settings.time_zone)](int64_t instant, char* out) {
      return WriteTimestampTz(instant, zone, out);
    });
  } else if (type == kInterval) {
    visit(Interval{}, [style = settings.interval_style](Interval interval, char* out) {
      return WriteInterval(interval, style, out);
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace threescore
