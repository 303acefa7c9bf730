#include "engine/types/time_zone.h"

#include <absl/time/time.h>

#include <filesystem>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

constexpr int64_t kUnixEpochSeconds = kUnixEpochMicros / kMicrosPerSecond;

// With their minutes east of Greenwich.
constexpr std::pair<std::string_view, int> kAbbreviations[] = {
    {"z", 0},       {"zulu", 0},   {"ut", 0},     {"utc", 0},    {"gmt", 0},    {"wet", 0},
    {"bst", 60},    {"cet", 60},   {"met", 60},   {"wat", 60},   {"cest", 120}, {"mest", 120},
    {"eet", 120},   {"sast", 120}, {"ist", 120},  {"eest", 180}, {"eat", 180},  {"pkt", 300},
    {"hkt", 480},   {"awst", 480}, {"jst", 540},  {"kst", 540},  {"acst", 570}, {"aest", 600},
    {"acdt", 630},  {"aedt", 660}, {"nzst", 720}, {"nzdt", 780}, {"brt", -180}, {"ndt", -150},
    {"nst", -210},  {"adt", -180}, {"ast", -240}, {"edt", -240}, {"est", -300}, {"cdt", -300},
    {"cst", -360},  {"mdt", -360}, {"mst", -420}, {"pdt", -420}, {"pst", -480}, {"akdt", -480},
    {"akst", -540}, {"hst", -600}};

// The database's spelling of a name, or null. Only these reach Abseil, which would open any path.
const std::string* DatabaseName(std::string_view name) {
  static const auto kByLowerCase = [] {
    const std::string root = "/usr/share/zoneinfo/";
    std::unordered_map<std::string, std::string> names;
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root, absent)) {
      const std::string found = entry.path().string().substr(root.size());
      // The other files, such as tables and the machine's own zone, start in lower case.
      if (entry.is_regular_file() && LowerAscii(found[0]) != found[0]) {
        names.emplace(LowerAscii(found), found);
      }
    }
    return names;
  }();
  const auto found = kByLowerCase.find(LowerAscii(name));
  return found == kByLowerCase.end() ? nullptr : &found->second;
}

std::optional<int64_t> PosixOffset(std::string_view name) {
  if (TakeChar(name, '<')) {
    TakeWhile(name, [](char c) { return c != '>'; });
    if (!TakeChar(name, '>')) return std::nullopt;
  } else {
    TakeWhile(name, IsLetter);
  }
  const bool east = TakeSign(name);
  int64_t offset = 0;
  for (const int64_t unit : {kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond}) {
    const std::string_view digits = TakeDigits(name);
    if (digits.empty() || DigitsValue(digits) >= (unit == kMicrosPerHour ? 7 * 24 : 60)) break;
    offset += static_cast<int64_t>(DigitsValue(digits)) * unit;
    if (name.empty()) return east ? offset : -offset;
    if (!TakeChar(name, ':')) break;
  }
  return std::nullopt;
}

TimeZone Require(std::optional<TimeZone> zone, std::string_view name) {
  if (zone) return *std::move(zone);
  throw SqlError(SqlState::kInvalidParameterValue, "time zone \"{}\" not recognized", name);
}

}  // namespace

struct TimeZone::Rules {
  absl::TimeZone zone;
};

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  if (name == "UTC") return TimeZone();
  // Slow paths ask for the same zone at every row.
  thread_local std::string last_name;
  thread_local std::optional<TimeZone> last;
  if (name == last_name) return last;
  last_name = name;
  last.reset();
  Rules rules;
  if (const std::string* known = DatabaseName(name); known && LoadTimeZone(*known, &rules.zone)) {
    last.emplace().rules_ = std::make_shared<Rules>(rules);
  } else if (const auto offset = PosixOffset(name)) {
    last.emplace(*offset);
  }
  return last;
}

std::optional<TimeZone> TimeZone::FindInValue(std::string_view name) {
  const std::string lower = LowerAscii(name);
  for (const auto& [abbreviation, minutes] : kAbbreviations) {
    if (lower == abbreviation) return TimeZone(minutes * kMicrosPerMinute);
  }
  return Find(name);
}

TimeZone TimeZone::Get(std::string_view name) { return Require(Find(name), name); }

TimeZone TimeZone::GetInValue(std::string_view name) { return Require(FindInValue(name), name); }

std::string TimeZone::Spelling(std::string_view name) {
  if (const std::string* known = name == "UTC" ? nullptr : DatabaseName(name)) return *known;
  std::string upper(name);
  for (char& c : upper) c = IsLetter(c) ? static_cast<char>(c & ~0x20) : c;
  return upper;
}

int64_t TimeZone::RuledOffsetAt(int64_t instant) const {
  const int64_t unix_seconds = FloorDivide(instant, kMicrosPerSecond) + kUnixEpochSeconds;
  return rules_->zone.At(absl::FromUnixSeconds(unix_seconds)).offset * kMicrosPerSecond;
}

int64_t TimeZone::RuledOffsetOfLocal(int64_t local) const {
  const int64_t seconds = FloorDivide(local, kMicrosPerSecond);
  const auto instants = rules_->zone.At(absl::CivilSecond(2000) + seconds);
  const int64_t later = absl::ToUnixSeconds(std::max(instants.pre, instants.post));
  return (seconds + kUnixEpochSeconds - later) * kMicrosPerSecond;
}

}  // namespace threescore
