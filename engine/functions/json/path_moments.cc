#include "engine/functions/json/path_moments.h"

#include <algorithm>

#include "engine/functions/cast.h"
#include "engine/functions/datetime.h"
#include "engine/functions/formatting/date_reading.h"
#include "engine/types/scan.h"
#include "engine/types/timetz.h"

namespace threescore {
namespace {

using enum TypeId;

// The one picture that could fit.
std::string IsoPictureFor(std::string_view text) {
  std::string picture;
  TakeDigits(text);
  if (text.starts_with('-')) {
    const size_t gap = text.find_first_of(" T");
    if (gap == std::string_view::npos) return "yyyy-mm-dd";
    picture = text[gap] == 'T' ? "yyyy-mm-dd\"T\"" : "yyyy-mm-dd ";
    text.remove_prefix(gap + 1);
  }
  picture += text.find('.') != std::string_view::npos ? "HH24:MI:SS.US" : "HH24:MI:SS";
  const size_t zone = text.find_first_of("+- ");
  if (zone == std::string_view::npos) return picture;
  return picture + (text.find(':', zone) != std::string_view::npos ? "TZH:TZM" : "TZH");
}

std::string IsoText(const formatting::GivenMoment& given) {
  std::string text, era;
  if (given.date) AppendText(kDate, Value(*given.date), {}, text);
  if (const size_t gap = text.find(' '); gap != std::string::npos) {
    era = text.substr(gap);
    text.resize(gap);
  }
  if (given.date && given.time) text += 'T';
  if (given.time) AppendText(kTime, Value(*given.time), {}, text);
  if (given.offset) {
    const int64_t minutes = std::abs(*given.offset) / kMicrosPerMinute;
    text += fmt::format("{}{:02}:{:02}", *given.offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
  }
  return text + era;
}

bool HasDate(TypeId type) { return type != kTime && type != kTimeTz; }
bool HasZone(TypeId type) { return type == kTimeTz || type == kTimestampTz; }

// A date may lie beyond all timestamps.
Int128 ValueAs(TypeId type, const PathMoment& moment, const Environment& environment) {
  if (moment.type == type) return moment.value;
  const Int128 local = Int128{moment.value} * (moment.type == kDate ? kMicrosPerDay : 1);
  if (!HasZone(type) || local != static_cast<int64_t>(local) ||
      !IsTimestampInRange(static_cast<int64_t>(local))) {
    return local;
  }
  const Type from = moment.type;
  const Vector input = Vector::Constant(from, Value(moment.value), 1);
  std::shared_ptr<void> cache;
  return CastFunction(from, type, CastContext::kExplicit)
      .run({{&input, 1}, {&from, 1}, type, 1, nullptr, environment, cache})
      .ValueAt(type, 0)
      .integer();
}

}  // namespace

PathMoment MomentReader::Read(std::string_view text) {
  try {
    return Read(text, IsoPictureFor(text));
  } catch (const SqlError&) {
    throw SqlError(SqlState::kInvalidArgumentForJsonDatetime,
                   "datetime format is not recognized: \"{}\"", text)
        .Hint("Use a datetime template argument to specify the input data format.");
  }
}

PathMoment MomentReader::Read(std::string_view text, std::string_view picture) {
  auto compiled = pictures_.find(picture);
  if (compiled == pictures_.end()) compiled = pictures_.emplace(picture, picture).first;
  const formatting::GivenMoment given = formatting::ReadExactly(text, compiled->second);
  if (!given.time) {
    if (given.date && !given.offset) return {kDate, *given.date, IsoText(given)};
    throw SqlError(SqlState::kInvalidDatetimeFormat, "datetime format is {} but not timed",
                   given.offset ? "zoned" : "not dated");
  }
  if (!given.date) {
    if (!given.offset) return {kTime, *given.time, IsoText(given)};
    return {kTimeTz, TimeTz{*given.time, *given.offset}.Pack(), IsoText(given)};
  }
  return {given.offset ? kTimestampTz : kTimestamp,
          CheckedTimestamp(Int128{*given.date} * kMicrosPerDay + *given.time -
                           given.offset.value_or(0)),
          IsoText(given)};
}

std::optional<int> CompareMoments(const PathMoment& a, const PathMoment& b, bool uses_time_zone,
                                  const Environment& environment) {
  if (HasDate(a.type) != HasDate(b.type)) return std::nullopt;
  const bool b_is_wider = HasZone(b.type) || a.type == kDate;
  const TypeId wide = b_is_wider ? b.type : a.type, narrow = b_is_wider ? a.type : b.type;
  if (HasZone(wide) != HasZone(narrow) && !uses_time_zone) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot convert value from {} to {} without time zone usage",
                   InfoOf(narrow).name, InfoOf(wide).name)
        .Hint("Use *_tz() function for time zone support.");
  }
  const Int128 x = ValueAs(wide, a, environment), y = ValueAs(wide, b, environment);
  return x < y ? -1 : x > y ? 1 : 0;
}

}  // namespace threescore
