#include "engine/types/zone_rules.h"

#include <absl/time/time.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "engine/types/calendar.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using Period = ZoneRules::Period;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kUnixEpochSeconds = kUnixEpochMicros / kMicrosPerSecond;

constexpr int64_t StartOfYear(int64_t year) { return DateFromCivil({year, 1, 1}) * kSecondsPerDay; }

constexpr int kFirstYear = 1800, kEndYear = 2200;
constexpr int64_t kTableStart = StartOfYear(kFirstYear), kTableEnd = StartOfYear(kEndYear);
constexpr int kBucketBits = 23;

// The same moment of a year that has the same calendar, and in which only standing rules apply.
int64_t InLikeYear(int64_t seconds) {
  const int64_t year = CivilFromDate(FloorDivide(seconds, kSecondsPerDay)).year;
  int64_t like = 2104;
  while (DaysInMonth(like, 2) != DaysInMonth(year, 2) ||
         (StartOfYear(like) - StartOfYear(year)) % (7 * kSecondsPerDay) != 0) {
    ++like;
  }
  return seconds - StartOfYear(year) + StartOfYear(like);
}

std::vector<Period> PeriodsOf(absl::TimeZone zone) {
  std::vector<Period> periods;
  for (absl::Time time = absl::FromUnixSeconds(kTableStart + kUnixEpochSeconds);;) {
    const int64_t start = absl::ToUnixSeconds(time) - kUnixEpochSeconds;
    if (start >= kTableEnd) break;
    const absl::TimeZone::CivilInfo info = zone.At(time);
    periods.push_back({start, info.offset, info.zone_abbr});
    absl::TimeZone::CivilTransition next;
    if (!zone.NextTransition(time, &next)) break;
    time = zone.At(next.to).trans;
  }
  return periods;
}

// Reads the parts of a POSIX zone. After a mistake it gives harmless values.
class PosixReader {
 public:
  // When the clocks change: Jn, n or Mm.w.d, and a time of day.
  struct Change {
    int64_t LocalTimeIn(int year) const {
      int64_t date = DateFromCivil({year, month, 1});
      if (form == 'M') {
        int64_t days = FloorModulo(day - 1 - DaysSinceMonday(date), 7) + 7 * (week - 1);
        if (days >= DaysInMonth(year, month)) days -= 7;
        date += days;
      } else {  // J counts from 1, and never counts the leap day.
        date += form == 'J' ? day - 1 + (day >= 60 && DaysInMonth(year, 2) == 29) : day;
      }
      return date * kSecondsPerDay + time;
    }

    char form = 'n';
    int month = 1, week = 1, day = 0;
    int64_t time = 7200;
  };

  explicit PosixReader(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool at_rules() const { return rest_.starts_with(','); }
  bool succeeded() const { return ok_ && at_end(); }
  void Require(bool condition) { ok_ &= condition; }

  std::string Name() {
    if (!TakeChar(rest_, '<')) {
      return std::string(
          TakeWhile(rest_, [](char c) { return !IsDigit(c) && c != ',' && c != '+' && c != '-'; }));
    }
    std::string name(TakeWhile(rest_, [](char c) { return c != '>'; }));
    Require(TakeChar(rest_, '>'));
    return name;
  }

  int64_t Seconds() {
    const bool negative = TakeSign(rest_);
    int64_t seconds = Number(0, 167) * 3600;
    if (TakeChar(rest_, ':')) {
      seconds += Number(0, 59) * 60;
      if (TakeChar(rest_, ':')) seconds += Number(0, 60);
    }
    return negative ? -seconds : seconds;
  }

  Change NextChange() {
    Change change;
    Require(TakeChar(rest_, ','));
    if (TakeChar(rest_, 'M')) {
      change.form = 'M';
      change.month = Number(1, 12);
      Require(TakeChar(rest_, '.'));
      change.week = Number(1, 5);
      Require(TakeChar(rest_, '.'));
      change.day = Number(0, 6);
    } else {
      if (TakeChar(rest_, 'J')) change.form = 'J';
      change.day = Number(change.form == 'J', 365);
    }
    if (TakeChar(rest_, '/')) change.time = Seconds();
    return change;
  }

 private:
  int Number(int min, int max) {
    const std::string_view digits = TakeDigits(rest_);
    const Int128 value = DigitsValue(digits);
    Require(!digits.empty() && value >= min && value <= max);
    return ok_ ? static_cast<int>(value) : min;
  }

  std::string_view rest_;
  bool ok_ = true;
};

const std::unordered_map<std::string, std::string>& NamesByLowerCase() {
  static const auto kNames = [] {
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
  return kNames;
}

}  // namespace

ZoneRules::ZoneRules(std::vector<Period> periods, bool for_all_years)
    : periods_(std::move(periods)), for_all_years_(for_all_years) {
  uint16_t period = 0;
  for (int64_t start = kTableStart; start < kTableEnd; start += 1 << kBucketBits) {
    while (period + 1U < periods_.size() && periods_[period + 1].start <= start) ++period;
    period_of_bucket_.push_back(period);
  }
}

const Period& ZoneRules::At(int64_t seconds) const {
  if (seconds < kTableStart || seconds >= kTableEnd) [[unlikely]] {
    if (seconds < kTableStart && !for_all_years_) return periods_.front();
    seconds = InLikeYear(seconds);
  }
  const Period* period = &periods_[period_of_bucket_[(seconds - kTableStart) >> kBucketBits]];
  const Period* const last = &periods_.back();
  // The first step is a toss-up, so it is taken without a branch.
  period += static_cast<int>(period != last) & (period[period != last].start <= seconds);
  while (period != last && period[1].start <= seconds) ++period;
  return *period;
}

// Only these names reach Abseil, which would open any path.
const std::string* ZoneRules::DatabaseName(std::string_view name) {
  const auto found = NamesByLowerCase().find(LowerAscii(name));
  return found == NamesByLowerCase().end() ? nullptr : &found->second;
}

std::vector<std::string_view> ZoneRules::DatabaseNames() {
  std::vector<std::string_view> names;
  for (const auto& [lower_case, name] : NamesByLowerCase()) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

std::shared_ptr<const ZoneRules> ZoneRules::FromDatabase(std::string_view name) {
  const std::string* const known = DatabaseName(name);
  if (known == nullptr) return nullptr;
  static std::mutex mutex;
  static std::unordered_map<const std::string*, std::shared_ptr<const ZoneRules>> loaded;
  const std::lock_guard lock(mutex);
  std::shared_ptr<const ZoneRules>& rules = loaded[known];
  if (absl::TimeZone zone; rules == nullptr && LoadTimeZone(*known, &zone)) {
    rules = std::make_shared<ZoneRules>(PeriodsOf(zone), /*for_all_years=*/false);
  }
  return rules;
}

std::shared_ptr<const ZoneRules> ZoneRules::FromPosix(std::string_view text) {
  constexpr size_t kMaxBytes = 255;
  if (text.size() > kMaxBytes) return nullptr;
  PosixReader reader(text);
  Period standard{.abbreviation = reader.Name()};
  standard.seconds_east = -reader.Seconds();
  if (reader.succeeded()) return std::make_shared<ZoneRules>(std::vector{standard}, false);

  Period daylight{.abbreviation = reader.Name()};
  reader.Require(!daylight.abbreviation.empty());
  daylight.seconds_east =
      reader.at_end() || reader.at_rules() ? standard.seconds_east + 3600 : -reader.Seconds();
  if (reader.succeeded()) reader = PosixReader(",M3.2.0,M11.1.0");  // As in the United States.
  const PosixReader::Change forward = reader.NextChange(), back = reader.NextChange();
  if (!reader.succeeded()) return nullptr;
  std::vector<Period> periods;
  for (int year = kFirstYear - 1; year <= kEndYear; ++year) {
    daylight.start = forward.LocalTimeIn(year) - standard.seconds_east;
    standard.start = back.LocalTimeIn(year) - daylight.seconds_east;
    // Summer time may last all year.
    if (!periods.empty() && periods.back().start == daylight.start) periods.pop_back();
    periods.insert(periods.end(), {daylight, standard});
  }
  std::ranges::sort(periods, {}, &Period::start);
  return std::make_shared<ZoneRules>(std::move(periods), /*for_all_years=*/true);
}

}  // namespace threescore
