// Reads dates, times and timestamps in the many forms that PostgreSQL accepts. What a token means
// depends on which fields are known by then, and for an ambiguous date on DateStyle's order.
#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/error.h"
#include "engine/types/calendar.h"
#include "engine/types/datetime_text.h"
#include "engine/types/datetime_tokens.h"
#include "engine/types/scan.h"
#include "engine/types/timetz.h"

namespace threescore {
namespace {

using Kind = DateTimeToken::Kind;
using Fault = DateTimeFault;
using Text = std::string_view;

// What a text may give, each at most once.
enum Part : unsigned {
  kYear = 1,
  kMonth = 2,
  kDay = 4,
  kHour = 8,
  kMinute = 16,
  kSecond = 32,
  kZone = 64,
  kDaylight = 128,
  kMeridiem = 256,
  kEra = 512,
  kWeekday = 1024,
  kSpecial = 2048,
  kWholeDate = kYear | kMonth | kDay,
  kWholeClock = kHour | kMinute | kSecond,
};

// Words that say what the next number is, as in "J2451187" and "y2001m02d04".
constexpr std::pair<Text, unsigned> kLabels[] = {
    {"y", kYear},       {"m", kMonth},         {"d", kDay},        {"h", kHour},
    {"mm", kMinute},    {"s", kSecond},        {"t", kWholeClock}, {"j", kWholeDate},
    {"jd", kWholeDate}, {"julian", kWholeDate}};

void Require(bool condition, Fault fault = Fault::kSyntax) {
  if (!condition) throw fault;
}

int FieldValue(Text digits) {
  Require(DigitsValue(digits) <= INT32_MAX, Fault::kFieldRange);
  return static_cast<int>(DigitsValue(digits));
}

int64_t FractionMicros(Text text) { return std::llrint(ParseFraction(text) * kMicrosPerSecond); }

Clock ClockAt(int64_t time) {
  return {.hours = time / kMicrosPerHour, .micros = time % kMicrosPerHour};
}

void RequireTimeOfDay(const Clock& clock) {
  Require(clock.minutes < 60 && clock.seconds <= 60 && clock.TotalMicros() <= kMicrosPerDay,
          Fault::kFieldRange);
}

class Reader {
 public:
  // For a time, a date is optional, and digits run together are a clock's.
  Reader(Text lower_text, bool for_time, const FormatSettings& settings)
      : tokens_(TokenizeDateTime(lower_text)), for_time_(for_time), settings_(settings) {
    for (; at_ < tokens_.size(); ++at_) Read(tokens_[at_]);
    SettleDate();
    if (Has(kMeridiem)) {
      Require(clock_.hours <= 12, Fault::kFieldRange);
      clock_.hours = clock_.hours % 12 + (afternoon_ ? 12 : 0);
    }
    if (for_time_) RequireTimeOfDay(clock_);
    if (!special_.empty()) return;
    Require(Has(for_time_ ? kWholeClock : kWholeDate));
    Require(!Has(kDaylight) || (Has(kZone) && !named_zone_ && zone_.is_fixed()));
  }

  // "epoch", "infinity", "-infinity" or nothing.
  Text special() const { return special_; }
  int64_t date() const { return DateFromCivil(civil_); }
  int64_t time() const { return static_cast<int64_t>(clock_.TotalMicros()); }

  int64_t OffsetOfLocal(int64_t local) const {
    return (Has(kZone) ? zone_ : SessionZone()).OffsetOfLocal(local) +
           (Has(kDaylight) ? kMicrosPerHour : 0);
  }

  // Of a time. Without a date it is today's, but then a zone's name is not enough.
  int64_t OffsetOfTime() const {
    if (Has(kZone) && zone_.is_fixed()) return OffsetOfLocal(0);
    Require(Has(kWholeDate) || (!HasAny(kWholeDate) && !named_zone_));
    const int64_t day = Has(kWholeDate) ? date() : DateOf(LocalNow());
    return OffsetOfLocal(
        IsTimestampInRange(Int128{day} * kMicrosPerDay) ? day * kMicrosPerDay + time() : 0);
  }

 private:
  bool Has(unsigned parts) const { return (given_ & parts) == parts; }
  bool HasAny(unsigned parts) const { return (given_ & parts) != 0; }
  void Give(unsigned parts) {
    Require(!HasAny(parts));
    given_ |= parts;
  }

  TimeZone SessionZone() const { return TimeZone::Get(settings_.time_zone); }
  int64_t LocalNow() const { return SessionZone().ToLocal(settings_.now); }

  void SetDate(CivilDay civil) {
    Give(kWholeDate);
    civil_ = civil;
  }
  void SetClock(Clock clock) {
    Give(kWholeClock);
    clock_ = clock;
  }
  void SetZone(TimeZone zone) {
    Give(kZone);
    zone_ = std::move(zone);
  }

  void Read(const DateTimeToken& token) {
    switch (token.kind) {
      case Kind::kClock:
        Require(for_time_ || label_ == 0 || std::exchange(label_, 0) == kWholeClock);
        SetClock(Clock::Parse(token.text));
        if (!for_time_) RequireTimeOfDay(clock_);
        return;
      case Kind::kSigned:
        return SetZone(TimeZone(ParseZoneOffset(token.text, token.negative)));
      case Kind::kWord:
        return ReadWord(token);
      case Kind::kCompound:
        return ReadCompound(token.text);
      case Kind::kNumber:
        return label_ != 0 ? ReadLabelled(token.text) : ReadNumber(token.text);
    }
  }

  void ReadWord(const DateTimeToken& token) {
    const Text word = token.text;
    const auto* label = std::ranges::find(kLabels, word, &std::pair<Text, unsigned>::first);
    if (std::optional<TimeZone> zone = TimeZone::FindAbbreviation(word)) {
      SetZone(*std::move(zone));
    } else if (label != std::end(kLabels)) {
      label_ = label->second;
      if (label_ != kWholeClock) return;
      Require((for_time_ || Has(kWholeDate)) && at_ + 1 < tokens_.size() &&
              tokens_[at_ + 1].kind != Kind::kWord && tokens_[at_ + 1].kind != Kind::kSigned);
    } else if (word == "am" || word == "pm") {
      Give(kMeridiem);
      afternoon_ = word == "pm";
    } else if (word == "ad" || word == "bc") {
      Give(kEra);
      before_christ_ = word == "bc";
    } else if (word == "dst") {
      Give(kDaylight);
    } else if (word == "allballs") {
      SetClock({});
      SetZone(TimeZone());
      special_ = {};
    } else if (word == "now") {
      SetClock(ClockAt(TimeOf(LocalNow())));
      if (for_time_) return;
      special_ = {};
      SetDate(CivilFromDate(DateOf(LocalNow())));
      SetZone(TimeZone(LocalNow() - settings_.now));
    } else if (word != "at" && word != "on" && (for_time_ || !ReadDateWord(token))) {
      std::optional<TimeZone> named = TimeZone::Find(word);
      Require(named.has_value());
      SetZone(*std::move(named));
      named_zone_ = true;
    }
  }

  bool ReadDateWord(const DateTimeToken& token) {
    const Text word = token.text;
    if (const int month = MonthNumber(word); month != 0) {
      // In "8 January" the number turns out to be the day.
      const bool was_day =
          Has(kMonth) && !named_month_ && !Has(kDay) && civil_.month >= 1 && civil_.month <= 31;
      Give(was_day ? kDay : kMonth);
      if (was_day) civil_.day = civil_.month;
      civil_.month = month;
      named_month_ = true;
    } else if (word == "infinity" || word == "epoch") {
      Give(kSpecial);
      special_ = token.negative ? "-infinity" : word == "epoch" ? "epoch" : "infinity";
    } else if (word == "today" || word == "tomorrow" || word == "yesterday") {
      SetDate(CivilFromDate(DateOf(LocalNow()) + (word == "tomorrow") - (word == "yesterday")));
      special_ = {};
    } else if (IsWeekday(word)) {
      Give(kWeekday);
    } else {
      return false;
    }
    return true;
  }

  // Whether a time's first token, if it may be one, is a date.
  bool LeadsTime(bool before_clock) const {
    return at_ == 0 && tokens_.size() >= 2 &&
           (tokens_.back().kind == Kind::kCompound ||
            (before_clock && tokens_[1].kind == Kind::kClock));
  }

  void ReadCompound(Text text) {
    if (for_time_ ? LeadsTime(true) : label_ == 0 && !Has(kMonth | kDay)) {
      return ReadDelimitedDate(text);
    }
    const unsigned label = for_time_ ? 0 : std::exchange(label_, 0);
    if (!IsDigit(text[0]) && label == 0) {
      named_zone_ = true;
      return SetZone(TimeZone::Get(text));
    }
    // 040506-08, J2451187-08
    const size_t minus = text.find('-');
    Require(minus != Text::npos && !Has(kWholeClock));
    Require(label == 0 || label == kWholeClock || label == kWholeDate);
    SetZone(TimeZone(ParseZoneOffset(text.substr(minus + 1), true)));
    if (label != kWholeDate) return ReadPacked(text.substr(0, minus), !for_time_);
    ReadJulianDay(text.substr(0, minus));
    SetClock({});
  }

  void ReadDelimitedDate(Text text) {
    std::vector<Text> numbers;
    bool named_month = false;
    while (!text.empty()) {
      TakeWhile(text, [](char c) { return !IsDigit(c) && !IsLetter(c); });
      Require(!text.empty());
      if (IsDigit(text[0])) {
        numbers.push_back(TakeDigits(text));
      } else {
        Give(kMonth);
        civil_.month = MonthNumber(TakeWhile(text, IsLetter));
        Require(civil_.month != 0);
        named_month = true;
      }
      if (!text.empty()) text.remove_prefix(1);
    }
    for (const Text digits : numbers) ReadDateField(digits, named_month);
    Require((given_ & ~kZone) == kWholeDate);
  }

  void ReadNumber(Text text) {
    const size_t point = text.find('.');
    if (point != Text::npos && (for_time_ ? LeadsTime(false) : !HasAny(kWholeDate))) {
      return ReadDelimitedDate(text);
    }
    const bool packed = point != Text::npos
                            ? point > 2
                            : text.size() >= 6 && (!HasAny(kWholeDate) || !HasAny(kWholeClock));
    if (for_time_ || packed) return ReadPacked(text, !for_time_);
    ReadDateField(text, named_month_);
  }

  void ReadDateField(Text text, bool named_month) {
    Text fraction = text;
    const Text digits = TakeDigits(fraction);
    const int value = FieldValue(digits);
    Require(!digits.empty());
    if (Has(kWholeDate)) return ReadPacked(text, false);
    if (!fraction.empty()) clock_.micros = FractionMicros(fraction);
    const unsigned known = given_ & kWholeDate;
    const bool is_long = text.size() >= 3;
    const bool may_lead = known == 0 || (known == kMonth && named_month);
    if (known == kYear && text.size() == 3 && value >= 1 && value <= 366) {
      Give(kMonth | kDay);
      day_of_year_ = value;
    } else if (known == (kMonth | kDay) ||
               (may_lead && (is_long || settings_.date_order == DateOrder::kYmd))) {
      Give(kYear);
      civil_.year = value;
      short_year_ = !is_long;
    } else if (Has(kMonth) || (known == 0 && settings_.date_order == DateOrder::kDmy)) {
      Give(kDay);
      civil_.day = value;
      // In "08-Jan-1999" the first number turns out not to be the year.
      if (named_month && is_long && std::exchange(short_year_, false)) {
        civil_.day = static_cast<int>(std::exchange(civil_.year, value));
      }
    } else {
      Require(known != (kYear | kDay));
      Give(kMonth);
      civil_.month = value;
    }
  }

  // yymmdd, with any number of digits for the year; or hhmm or hhmmss, perhaps with a fraction.
  void ReadPacked(Text text, bool may_be_date) {
    const Text digits = TakeDigits(text);
    const auto pair_at = [&](size_t at) { return FieldValue(digits.substr(at, 2)); };
    if (may_be_date && text.empty() && !Has(kWholeDate) && digits.size() >= 6) {
      const size_t year_digits = digits.size() - 4;
      short_year_ = year_digits == 2;
      return SetDate({FieldValue(digits.substr(0, year_digits)), pair_at(year_digits),
                      pair_at(year_digits + 2)});
    }
    Require(digits.size() == 4 || digits.size() == 6);
    SetClock({pair_at(0), pair_at(2), pair_at(4), FractionMicros(text)});
  }

  void ReadLabelled(Text text) {
    unsigned part = std::exchange(label_, 0);
    special_ = {};
    if (part == kWholeClock) return ReadPacked(text, false);
    if (part == kWholeDate) return ReadJulianDay(text);
    if (part == kMonth && Has(kMonth | kHour)) part = kMinute;
    const int value = FieldValue(TakeDigits(text));
    Require(part == kSecond ? !for_time_ || !text.empty() : text.empty());
    Give(part);
    if (part == kYear) civil_.year = value;
    if (part == kMonth) civil_.month = value;
    if (part == kDay) civil_.day = value;
    if (part == kHour) clock_.hours = value;
    if (part == kMinute) clock_.minutes = value;
    if (part == kSecond) clock_ = {clock_.hours, clock_.minutes, value, FractionMicros(text)};
  }

  void ReadJulianDay(Text text) {
    SetDate(CivilFromDate(FieldValue(TakeDigits(text)) - kJulianEpochDays));
    julian_ = true;
    if (text.empty()) return;
    SetClock(ClockAt(static_cast<int64_t>(ParseFraction(text) * kMicrosPerDay)));
  }

  void SettleDate() {
    if (Has(kYear) && !julian_) {
      if (short_year_ && !before_christ_) {
        civil_.year += civil_.year < 70 ? 2000 : civil_.year < 100 ? 1900 : 0;
      } else {
        Require(civil_.year > 0, Fault::kFieldRange);
        if (before_christ_) civil_.year = 1 - civil_.year;
      }
    }
    if (day_of_year_ != 0) civil_ = CivilFromDate(DateFromCivil({civil_.year, 1, day_of_year_}));
    Require(IsValid({1, civil_.month, 1}) && IsValid({1, 1, civil_.day}), Fault::kMonthOrDayRange);
    Require(!Has(kWholeDate) || IsValid(civil_), Fault::kFieldRange);
  }

  const std::vector<DateTimeToken> tokens_;
  const bool for_time_;
  const FormatSettings& settings_;
  size_t at_ = 0;
  unsigned given_ = 0, label_ = 0;
  CivilDay civil_{1, 1, 1};
  int day_of_year_ = 0;
  Clock clock_;
  TimeZone zone_;
  Text special_;
  bool short_year_ = false, named_month_ = false, julian_ = false, named_zone_ = false;
  bool afternoon_ = false, before_christ_ = false;
};

// Nullopt if it is out of range.
std::optional<int64_t> ValueOf(TypeId type, const Reader& reader) {
  using enum TypeId;
  if (type == kTime || type == kTimeTz) {
    const TimeTz zoned{reader.time(), reader.OffsetOfTime()};
    return type == kTime ? zoned.time : zoned.Pack();
  }
  if (reader.special() == "epoch") return -kUnixEpochMicros / (type == kDate ? kMicrosPerDay : 1);
  if (!reader.special().empty()) {
    const TypeId held = type == kDate ? kInt4 : kInt8;
    return reader.special().starts_with('-') ? MinOf(held) : MaxOf(held);
  }
  const int64_t date = reader.date();
  if (type == kDate) return IsDateInRange(date) ? std::optional(date) : std::nullopt;
  Int128 micros = Int128{date} * kMicrosPerDay + reader.time();
  if (type == kTimestampTz && micros == static_cast<int64_t>(micros)) {
    micros -= reader.OffsetOfLocal(static_cast<int64_t>(micros));
  }
  return IsTimestampInRange(micros) ? std::optional<int64_t>(micros) : std::nullopt;
}

}  // namespace

int64_t ParseDateTime(TypeId type, Text text, const FormatSettings& settings) {
  try {
    const std::string lower = LowerAscii(text);
    const Reader reader(lower, type == TypeId::kTime || type == TypeId::kTimeTz, settings);
    if (const std::optional<int64_t> value = ValueOf(type, reader)) return *value;
    throw SqlError(SqlState::kDatetimeFieldOverflow, "{} out of range: \"{}\"",
                   type == TypeId::kDate ? "date" : "timestamp", text);
  } catch (const Fault fault) {
    ThrowDateTimeFault(fault, type, text);
  }
}

}  // namespace threescore
