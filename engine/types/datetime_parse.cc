// Reads dates, times and timestamps in the many forms that PostgreSQL accepts. What a token means
// depends on which fields are known by then; an ambiguous date is month, day, year.
#include <cmath>
#include <utility>

#include "engine/base/error.h"
#include "engine/types/calendar.h"
#include "engine/types/datetime_text.h"
#include "engine/types/datetime_tokens.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using Kind = DateTimeToken::Kind;
using Fault = DateTimeFault;

void Require(bool condition, Fault fault = Fault::kSyntax) {
  if (!condition) throw fault;
}

template <typename T>
void SetOnce(std::optional<T>& field, std::type_identity_t<T> value) {
  Require(!field);
  field = std::move(value);
}

int FieldValue(std::string_view digits) {
  Require(DigitsValue(digits) <= INT32_MAX, Fault::kFieldRange);
  return static_cast<int>(DigitsValue(digits));
}

// +h, +hmm, +h:m or +h:m:s, after the sign.
TimeZone ParseOffset(std::string_view text, bool negative) {
  const std::string_view first = TakeDigits(text);
  Int128 hours = DigitsValue(first), minutes = 0, seconds = 0;
  if (TakeChar(text, ':')) {
    minutes = DigitsValue(TakeDigits(text));
    if (TakeChar(text, ':')) seconds = DigitsValue(TakeDigits(text));
  } else if (text.empty() && first.size() > 2) {
    minutes = hours % 100;
    hours /= 100;
  }
  Require(hours < 16 && minutes < 60 && seconds < 60, Fault::kZoneRange);
  Require(text.empty());
  const auto micros =
      static_cast<int64_t>((hours * 60 + minutes) * 60 + seconds) * kMicrosPerSecond;
  return TimeZone(negative ? -micros : micros);
}

class Reader {
 public:
  // For a time, a date is optional, and digits run together are a clock's.
  Reader(std::string_view lower_text, bool for_time) : for_time_(for_time) {
    for (const DateTimeToken& token : TokenizeDateTime(lower_text)) Read(token);
    Require(next_ == Next::kAnything);
  }

  // -1 or 1 for an infinity, else 0.
  int infinity() const { return infinity_; }
  const std::optional<TimeZone>& zone() const { return zone_; }
  bool has_clock() const { return clock_.has_value(); }
  bool has_any_date() const { return year_ || month_ || day_; }

  int64_t Date() const {
    int64_t year = year_.value_or(1);
    if (short_year_ && !before_christ_.value_or(false)) {
      year += year < 70 ? 2000 : 1900;
    } else if (!julian_) {
      Require(year > 0, Fault::kFieldRange);
      if (before_christ_.value_or(false)) year = 1 - year;
    }
    if (day_of_year_) return DateFromCivil({year, 1, *day_});
    const CivilDay civil{year, month_.value_or(1), day_.value_or(1)};
    Require(IsValid({year, civil.month, 1}) && IsValid({year, 1, civil.day}),
            Fault::kMonthOrDayRange);
    Require(HasWholeDate());
    Require(IsValid(civil), Fault::kFieldRange);
    return DateFromCivil(civil);
  }

  int64_t Time() const {
    Clock clock = clock_.value_or(Clock{});
    if (afternoon_) {
      Require(clock.hours <= 12, Fault::kFieldRange);
      clock.hours = clock.hours % 12 + (*afternoon_ ? 12 : 0);
    }
    Require(clock.minutes < 60 && clock.seconds <= 60 && clock.TotalMicros() <= kMicrosPerDay,
            Fault::kFieldRange);
    return static_cast<int64_t>(clock.TotalMicros());
  }

 private:
  enum class Next : uint8_t { kAnything, kClock, kJulianDay };

  bool HasWholeDate() const { return year_ && month_ && day_; }

  void Read(const DateTimeToken& token) {
    const Next expected = std::exchange(next_, Next::kAnything);
    if (expected == Next::kJulianDay) return ReadJulianDay(token.text);
    switch (token.kind) {
      case Kind::kClock:
        return SetOnce(clock_, Clock::Parse(token.text));
      case Kind::kSigned:
        return SetOnce(zone_, ParseOffset(token.text, token.negative));
      case Kind::kWord:
        Require(expected == Next::kAnything);
        return ReadWord(token);
      case Kind::kCompound:
        return ReadCompound(token.text, expected == Next::kClock);
      case Kind::kNumber:
        return for_time_ ? ReadPackedClock(token.text) : ReadNumber(token.text);
    }
  }

  void ReadWord(const DateTimeToken& token) {
    const std::string_view word = token.text;
    if (const int month = MonthNumber(word); month != 0) {
      // In "8 January" the number turns out to be the day.
      if (month_ && !named_month_ && !day_ && *month_ >= 1 && *month_ <= 31)
        std::swap(month_, day_);
      SetOnce(month_, month);
      named_month_ = true;
    } else if (word == "am" || word == "pm") {
      SetOnce(afternoon_, word == "pm");
    } else if (word == "ad" || word == "bc") {
      SetOnce(before_christ_, word == "bc");
    } else if (word == "t") {
      Require(for_time_ || HasWholeDate());
      next_ = Next::kClock;
    } else if (word == "j" || word == "jd" || word == "julian") {
      next_ = Next::kJulianDay;
    } else if (word == "infinity" && !for_time_) {
      infinity_ = token.negative ? -1 : 1;
    } else if (word == "epoch" && !for_time_) {
      SetDate({1970, 1, 1});
      SetOnce(zone_, TimeZone());
    } else if (word == "allballs") {
      SetOnce(clock_, Clock{});
    } else if (word == "now" || word == "today" || word == "tomorrow" || word == "yesterday") {
      throw NotSupported(fmt::format("date/time value \"{}\"", word))
          .Hint("Use now() or current_date.");
    } else if (!IsWeekday(word) && word != "at" && word != "on") {
      const std::optional<TimeZone> zone = TimeZone::FindInValue(word);
      Require(zone.has_value());
      SetOnce(zone_, *zone);
    }
  }

  void ReadCompound(std::string_view text, bool clock_expected) {
    const bool after_date = clock_expected || (month_ && day_) || (for_time_ && clock_);
    if (!after_date) return ReadDelimitedDate(text);
    if (!IsDigit(text[0])) return SetOnce(zone_, TimeZone::GetInValue(text));
    // 040506-08
    const size_t minus = text.find('-');
    Require(minus != std::string_view::npos);
    SetOnce(zone_, ParseOffset(text.substr(minus + 1), true));
    ReadPackedClock(text.substr(0, minus));
  }

  void ReadDelimitedDate(std::string_view text) {
    std::vector<std::string_view> numbers;
    while (!text.empty()) {
      if (IsDigit(text[0])) {
        numbers.push_back(TakeDigits(text));
      } else if (IsLetter(text[0])) {
        SetOnce(month_, MonthNumber(TakeWhile(text, IsLetter)));
        Require(month_ != 0);
        named_month_ = true;
      } else {
        text.remove_prefix(1);
      }
    }
    for (const std::string_view digits : numbers) ReadDateField(digits);
    Require(HasWholeDate() && !clock_);
  }

  void ReadNumber(std::string_view text) {
    const bool fraction = text.find('.') != std::string_view::npos;
    if (fraction && !has_any_date()) return ReadDelimitedDate(text);
    if (fraction || HasWholeDate()) return ReadPackedClock(text);
    if (text.size() < 6 || (has_any_date() && clock_)) return ReadDateField(text);
    // yymmdd, with any number of digits for the year.
    const size_t year_digits = text.size() - 4;
    SetDate({FieldValue(text.substr(0, year_digits)), FieldValue(text.substr(year_digits, 2)),
             FieldValue(text.substr(year_digits + 2))});
    short_year_ = year_digits == 2;
  }

  void ReadDateField(std::string_view digits) {
    const int value = FieldValue(digits);
    const bool long_number = digits.size() >= 3;
    if (year_ && !month_ && !day_ && digits.size() == 3 && value >= 1 && value <= 366) {
      day_of_year_ = true;
      month_ = 1;
      day_ = value;
    } else if (!year_ &&
               ((month_ && day_) || (long_number && !day_ && (!month_ || named_month_)))) {
      year_ = value;
      short_year_ = !long_number;
    } else {
      SetOnce(month_ ? day_ : month_, value);
    }
  }

  // hhmm or hhmmss, perhaps with a fraction.
  void ReadPackedClock(std::string_view text) {
    const std::string_view digits = TakeDigits(text);
    Require(digits.size() == 4 || digits.size() == 6);
    SetOnce(clock_,
            {FieldValue(digits.substr(0, 2)), FieldValue(digits.substr(2, 2)),
             FieldValue(digits.substr(4)), std::llrint(ParseFraction(text) * kMicrosPerSecond)});
  }

  void ReadJulianDay(std::string_view text) {
    Require(IsDigit(text[0]));
    SetDate(CivilFromDate(FieldValue(TakeDigits(text)) - kJulianEpochDays));
    julian_ = true;
    if (text.empty()) return;
    SetOnce(clock_, {.micros = static_cast<int64_t>(ParseFraction(text) * kMicrosPerDay)});
  }

  void SetDate(CivilDay civil) {
    SetOnce(year_, static_cast<int>(civil.year));
    SetOnce(month_, civil.month);
    SetOnce(day_, civil.day);
  }

  const bool for_time_;
  Next next_ = Next::kAnything;
  std::optional<int> year_, month_, day_;
  bool short_year_ = false, named_month_ = false, day_of_year_ = false, julian_ = false;
  std::optional<Clock> clock_;
  std::optional<bool> afternoon_, before_christ_;
  std::optional<TimeZone> zone_;
  int infinity_ = 0;
};

// Nullopt if it is out of range.
std::optional<int64_t> ValueOf(TypeId type, const Reader& reader, const FormatSettings& settings) {
  if (reader.infinity() != 0) {
    const TypeId held = type == TypeId::kDate ? TypeId::kInt4 : TypeId::kInt8;
    return reader.infinity() < 0 ? MinOf(held) : MaxOf(held);
  }
  Require(type != TypeId::kTime || reader.has_clock());
  const int64_t time = reader.Time();
  const int64_t date = type != TypeId::kTime || reader.has_any_date() ? reader.Date() : 0;
  if (type == TypeId::kTime) return time;
  if (type == TypeId::kDate) return IsDateInRange(date) ? std::optional(date) : std::nullopt;
  Int128 micros = Int128{date} * kMicrosPerDay + time;
  if (type == TypeId::kTimestampTz && micros == static_cast<int64_t>(micros)) {
    const TimeZone zone = reader.zone() ? *reader.zone() : TimeZone::Get(settings.time_zone);
    micros -= zone.OffsetOfLocal(static_cast<int64_t>(micros));
  }
  return IsTimestampInRange(micros) ? std::optional<int64_t>(micros) : std::nullopt;
}

}  // namespace

int64_t ParseDateTime(TypeId type, std::string_view text, const FormatSettings& settings) {
  try {
    const Reader reader(LowerAscii(text), type == TypeId::kTime);
    if (const std::optional<int64_t> value = ValueOf(type, reader, settings)) return *value;
    throw SqlError(SqlState::kDatetimeFieldOverflow, "{} out of range: \"{}\"",
                   type == TypeId::kDate ? "date" : "timestamp", text);
  } catch (const Fault fault) {
    if (fault == Fault::kSyntax) ThrowInvalidSyntax(type, text);
    if (fault == Fault::kZoneRange) {
      throw SqlError(SqlState::kInvalidTimeZoneDisplacement,
                     "time zone displacement out of range: \"{}\"", text);
    }
    SqlError error(SqlState::kDatetimeFieldOverflow, "date/time field value out of range: \"{}\"",
                   text);
    if (fault == Fault::kMonthOrDayRange) {
      error.Hint("Perhaps you need a different \"datestyle\" setting.");
    }
    throw std::move(error);
  }
}

}  // namespace threescore
