#include "engine/types/datetime_tokens.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/types/calendar.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using Kind = DateTimeToken::Kind;

constexpr size_t kUsualTokens = 8, kMaxTokens = 25;

// In the order of the enumeration.
constexpr std::string_view kUnitNames[] = {"microseconds us usec usecs usecond useconds",
                                           "milliseconds ms msec msecs msecond mseconds",
                                           "second seconds s sec secs",
                                           "minute minutes m min mins",
                                           "hour hours h hr hrs",
                                           "day days d",
                                           "week weeks w",
                                           "month months mon mons",
                                           "quarter qtr",
                                           "year years y yr yrs",
                                           "decade decades dec decs",
                                           "century centuries c cent",
                                           "millennium millennia mil mils",
                                           "dow",
                                           "isodow",
                                           "doy",
                                           "isoyear",
                                           "julian j jd",
                                           "epoch",
                                           "timezone",
                                           "timezone_hour",
                                           "timezone_minute"};

bool StartsWithDigit(std::string_view text) { return !text.empty() && IsDigit(text[0]); }
bool StartsWithAny(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != std::string_view::npos;
}

bool IsNameOrAbbreviation(std::string_view word, std::string_view name) {
  return (word.size() == 3 || word.size() == name.size()) && word[0] == LowerAscii(name[0]) &&
         name.substr(1).starts_with(word.substr(1));
}

void SkipDigitsAnd(std::string_view& text, std::string_view others, bool letters = false) {
  TakeWhile(text, [&](char c) {
    return IsDigit(c) || (letters && IsLetter(c)) || others.find(c) != std::string_view::npos;
  });
}

Kind SkipFromDigit(std::string_view& text) {
  TakeDigits(text);
  if (text.starts_with(':')) {
    SkipDigitsAnd(text, ":.");
    return Kind::kClock;
  }
  if (!StartsWithAny(text, "-/.")) return Kind::kNumber;
  const std::string_view delimiter = text.substr(0, 1);
  text.remove_prefix(1);
  const bool digits = !TakeDigits(text).empty();
  if (digits && !text.starts_with(delimiter)) {
    return delimiter == "." ? Kind::kNumber : Kind::kCompound;
  }
  SkipDigitsAnd(text, delimiter, !digits);
  return Kind::kCompound;
}

Kind SkipFromLetter(std::string_view& text) {
  const std::string_view word = TakeWhile(text, IsLetter);
  if (!StartsWithAny(text, "-/.+0123456789")) return Kind::kWord;
  // "jan8" and "1h30m" are several tokens, but "utc+3" is one.
  constexpr std::string_view kKeywords[] = {
      "ad", "allballs", "am", "at", "bc",     "d",        "dst", "epoch",
      "h",  "infinity", "j",  "jd", "julian", "m",        "mm",  "now",
      "on", "pm",       "s",  "t",  "today",  "tomorrow", "y",   "yesterday"};
  const bool keyword =
      MonthNumber(word) != 0 || IsWeekday(word) || std::ranges::count(kKeywords, word) > 0;
  if (keyword && !StartsWithAny(text, "-/.")) return Kind::kWord;
  SkipDigitsAnd(text, "+-/_.:", true);
  return Kind::kCompound;
}

}  // namespace

std::vector<DateTimeToken> TokenizeDateTime(std::string_view text) {
  std::vector<DateTimeToken> tokens;
  tokens.reserve(kUsualTokens);
  while (!text.empty()) {
    const char first = text[0];
    if (StartsWithAny(text, "+-")) TakeWhile(text = text.substr(1), IsSpace);
    const std::string_view start = text;
    Kind kind = Kind::kNumber;
    if (first == '+' || first == '-') {
      kind = StartsWithDigit(text) ? Kind::kSigned : Kind::kWord;
      kind == Kind::kSigned ? SkipDigitsAnd(text, ":.-") : void(TakeWhile(text, IsLetter));
      if (text.size() == start.size()) return {};
      if (kind == Kind::kWord && (first == '+' || !start.starts_with("infinity"))) return {};
    } else if (IsDigit(first)) {
      kind = SkipFromDigit(text);
    } else if (IsLetter(first)) {
      kind = SkipFromLetter(text);
    } else if (TakeChar(text, '.')) {
      TakeDigits(text);
    } else if (IsSpace(first) || (first > ' ' && first <= '~')) {
      text.remove_prefix(1);
      continue;
    } else {
      return {};
    }
    if (tokens.size() == kMaxTokens) return {};
    tokens.push_back({kind, start.substr(0, start.size() - text.size()), first == '-'});
  }
  return tokens;
}

void ThrowDateTimeFault(DateTimeFault fault, TypeId type, std::string_view text) {
  if (fault == DateTimeFault::kSyntax) ThrowInvalidSyntax(type, text);
  if (fault == DateTimeFault::kZoneRange) {
    throw SqlError(SqlState::kInvalidTimeZoneDisplacement,
                   "time zone displacement out of range: \"{}\"", text);
  }
  SqlError error(SqlState::kDatetimeFieldOverflow, "date/time field value out of range: \"{}\"",
                 text);
  if (fault == DateTimeFault::kMonthOrDayRange) {
    error.Hint("Perhaps you need a different \"datestyle\" setting.");
  }
  throw std::move(error);
}

int64_t ParseZoneOffset(std::string_view text, bool negative) {
  const std::string_view first = TakeDigits(text);
  Int128 hours = DigitsValue(first), minutes = 0, seconds = 0;
  if (TakeChar(text, ':')) {
    minutes = DigitsValue(TakeDigits(text));
    if (TakeChar(text, ':')) seconds = DigitsValue(TakeDigits(text));
  } else if (text.empty() && first.size() > 2) {
    minutes = hours % 100;
    hours /= 100;
  }
  if (hours >= 16 || minutes >= 60 || seconds >= 60) throw DateTimeFault::kZoneRange;
  if (!text.empty()) throw DateTimeFault::kSyntax;
  const auto total = static_cast<int64_t>((hours * 60 + minutes) * 60 + seconds);
  return (negative ? -total : total) * kMicrosPerSecond;
}

double ParseFraction(std::string_view text) {
  double fraction = 0;
  if (text.empty() || text == ".") return fraction;
  const auto read = std::from_chars(text.begin(), text.end(), fraction, std::chars_format::fixed);
  if (text[0] != '.' || read.ptr != text.end()) throw DateTimeFault::kSyntax;
  return fraction;
}

Clock Clock::Parse(std::string_view text, bool minutes_first) {
  const auto take_field = [&text] {
    const Int128 value = DigitsValue(TakeDigits(text));
    if (value > INT64_MAX) throw DateTimeFault::kFieldRange;
    return static_cast<int64_t>(value);
  };
  Clock clock{.hours = take_field()};
  if (!TakeChar(text, ':')) throw DateTimeFault::kSyntax;
  clock.minutes = take_field();
  if (TakeChar(text, ':')) {
    clock.seconds = take_field();
  } else if (minutes_first || !text.empty()) {
    clock = {.minutes = clock.hours, .seconds = clock.minutes};
  }
  clock.micros = std::llrint(ParseFraction(text) * kMicrosPerSecond);
  if (clock.minutes > 59 || clock.seconds > 60) throw DateTimeFault::kFieldRange;
  return clock;
}

Int128 Clock::TotalMicros() const {
  return ((Int128{hours} * 60 + minutes) * 60 + seconds) * kMicrosPerSecond + micros;
}

std::optional<TimeUnit> FindTimeUnit(std::string_view word) {
  // As in PostgreSQL, only this many letters count.
  constexpr size_t kSignificantLetters = 10;
  static const auto kByName = [] {
    std::unordered_map<std::string_view, TimeUnit> units;
    for (size_t unit = 0; unit < std::size(kUnitNames); ++unit) {
      for (std::string_view names = kUnitNames[unit]; !names.empty(); TakeChar(names, ' ')) {
        const std::string_view name = TakeWhile(names, [](char c) { return c != ' '; });
        units.emplace(name.substr(0, kSignificantLetters), static_cast<TimeUnit>(unit));
      }
    }
    return units;
  }();
  const auto found = kByName.find(word.substr(0, kSignificantLetters));
  return found == kByName.end() ? std::nullopt : std::optional(found->second);
}

std::string_view NameOf(TimeUnit unit) {
  const std::string_view names = kUnitNames[static_cast<int>(unit)];
  return names.substr(0, names.find(' '));
}

int64_t MicrosIn(TimeUnit unit) {
  constexpr int64_t kMicros[] = {1,
                                 1000,
                                 kMicrosPerSecond,
                                 kMicrosPerMinute,
                                 kMicrosPerHour,
                                 kMicrosPerDay,
                                 7 * kMicrosPerDay};
  return kMicros[static_cast<int>(unit)];
}

int64_t MonthsIn(TimeUnit unit) {
  constexpr int64_t kMonths[] = {1, 3, 12, 120, 1200, 12'000};
  return kMonths[static_cast<int>(unit) - static_cast<int>(TimeUnit::kMonth)];
}

int MonthNumber(std::string_view word) {
  for (int i = 0; i < 12; ++i) {
    if (IsNameOrAbbreviation(word, kMonthNames[i])) return i + 1;
  }
  return word == "sept" ? 9 : 0;
}

bool IsWeekday(std::string_view word) {
  return word == "tues" || word == "weds" || word == "thur" || word == "thurs" ||
         std::ranges::any_of(kDayNames, [&](auto day) { return IsNameOrAbbreviation(word, day); });
}

}  // namespace threescore
