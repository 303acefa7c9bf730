// A picture such as 'YYYY-MM-DD', compiled for to_char, to_date and to_timestamp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace threescore::formatting {

enum class DateField : uint8_t {
  // Words.
  kMeridiem,
  kEra,
  kMonthName,
  kDayName,
  kRomanMonth,
  // Numbers.
  kHour12,
  kHour,
  kMinute,
  kSecond,
  kFraction,
  kSecondOfDay,
  kYear,
  kGroupedYear,
  kCentury,
  kQuarter,
  kMonth,
  kWeek,
  kWeekOfMonth,
  kDayOfYear,
  kDay,
  kWeekday,
  kJulianDay,
  kIsoYear,
  kIsoWeek,
  kIsoDayOfYear,
  kIsoWeekday,
  // The time zone.
  kZoneName,
  kOffset,
  kOffsetHours,
  kOffsetMinutes,
  // No values.
  kExact,  // FX
  kLiteral,
};

struct DateItem {
  DateField field = DateField::kLiteral;
  std::string text;  // The keyword as written, or a literal's one character.
  int width = 0;     // Of a number, its digits. Of a name, 3 if it is cut to that.
  bool fill = true;  // False after FM.
  bool quoted = false;
  char ordinal = 0;  // 'T' for TH, 't' for th.
  // The values of a word, spelt as the keyword is. Months and weekdays count from 0, on Monday.
  std::vector<std::string> words;
};

// The usual picture has only YYYY, MM, DD, HH24, MI and SS, each at most once, among literals that
// are no digits. So every character has a fixed place.
struct FixedLayout {
  static constexpr size_t kMaxBytes = 32;
  static constexpr DateField kFields[] = {DateField::kYear, DateField::kMonth,  DateField::kDay,
                                          DateField::kHour, DateField::kMinute, DateField::kSecond};

  size_t size = 0;
  std::array<char, kMaxBytes> text{};                 // With '0' for each digit.
  std::array<int, 6> places{-1, -1, -1, -1, -1, -1};  // Of those fields.
};

struct DatePicture {
  explicit DatePicture(std::string_view picture);

  std::vector<DateItem> items;
  std::optional<FixedLayout> fixed;
  bool has_date = false;  // Some field depends on the day.
  size_t max_bytes = 0;   // Of what it prints, but for the names of zones.
};

}  // namespace threescore::formatting
