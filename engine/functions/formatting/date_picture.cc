#include "engine/functions/formatting/date_picture.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/functions/formatting/picture.h"
#include "engine/types/datetime_tokens.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore::formatting {
namespace {

using enum DateField;

struct DateKeyword {
  std::string_view name;
  DateField field;
  int width = 0;
};

// One that begins another comes after it.
constexpr DateKeyword kKeywords[] = {{"A.D.", kEra},
                                     {"A.M.", kMeridiem},
                                     {"AD", kEra},
                                     {"AM", kMeridiem},
                                     {"B.C.", kEra},
                                     {"BC", kEra},
                                     {"CC", kCentury, 2},
                                     {"DAY", kDayName},
                                     {"Day", kDayName},
                                     {"DDD", kDayOfYear, 3},
                                     {"DD", kDay, 2},
                                     {"DY", kDayName, 3},
                                     {"Dy", kDayName, 3},
                                     {"D", kWeekday, 1},
                                     {"FF1", kFraction, 1},
                                     {"FF2", kFraction, 2},
                                     {"FF3", kFraction, 3},
                                     {"FF4", kFraction, 4},
                                     {"FF5", kFraction, 5},
                                     {"FF6", kFraction, 6},
                                     {"FX", kExact},
                                     {"HH24", kHour, 2},
                                     {"HH12", kHour12, 2},
                                     {"HH", kHour12, 2},
                                     {"IDDD", kIsoDayOfYear, 3},
                                     {"ID", kIsoWeekday, 1},
                                     {"IW", kIsoWeek, 2},
                                     {"IYYY", kIsoYear, 4},
                                     {"IYY", kIsoYear, 3},
                                     {"IY", kIsoYear, 2},
                                     {"I", kIsoYear, 1},
                                     {"J", kJulianDay, 1},
                                     {"MI", kMinute, 2},
                                     {"MM", kMonth, 2},
                                     {"MONTH", kMonthName},
                                     {"Month", kMonthName},
                                     {"MON", kMonthName, 3},
                                     {"Mon", kMonthName, 3},
                                     {"MS", kFraction, 3},
                                     {"OF", kOffset, 2},
                                     {"P.M.", kMeridiem},
                                     {"PM", kMeridiem},
                                     {"Q", kQuarter, 1},
                                     {"RM", kRomanMonth},
                                     {"SSSSS", kSecondOfDay, 5},
                                     {"SSSS", kSecondOfDay, 4},
                                     {"SS", kSecond, 2},
                                     {"TZH", kOffsetHours, 2},
                                     {"TZM", kOffsetMinutes, 2},
                                     {"TZ", kZoneName},
                                     {"US", kFraction, 6},
                                     {"WW", kWeek, 2},
                                     {"W", kWeekOfMonth, 1},
                                     {"Y,YYY", kGroupedYear},
                                     {"YYYY", kYear, 4},
                                     {"YYY", kYear, 3},
                                     {"YY", kYear, 2},
                                     {"Y", kYear, 1}};

std::vector<std::string> WordsOf(const DateItem& item, bool padded) {
  using Words = std::vector<std::string>;
  const bool dotted = item.text.ends_with('.');
  Words words;
  if (item.field == kMeridiem) words = dotted ? Words{"A.M.", "P.M."} : Words{"AM", "PM"};
  if (item.field == kEra) words = dotted ? Words{"A.D.", "B.C."} : Words{"AD", "BC"};
  if (item.field == kMonthName) words = Words(std::begin(kMonthNames), std::end(kMonthNames));
  if (item.field == kDayName) words = Words(std::begin(kDayNames), std::end(kDayNames));
  for (int month = 1; item.field == kRomanMonth && month <= 12; ++month) {
    words.push_back(RomanNumeral(month));
  }
  size_t longest = 0;
  for (std::string& word : words) {
    if (item.width > 0) word.resize(item.width);
    if (item.text == UpperAscii(item.text)) word = UpperAscii(word);
    if (item.text == LowerAscii(item.text)) word = LowerAscii(word);
    longest = std::max(longest, word.size());
  }
  for (std::string& word : words) word.resize(padded ? longest : word.size(), ' ');
  return words;
}

std::optional<FixedLayout> LayOut(const std::vector<DateItem>& items) {
  if (items.empty() || items[0].field == kLiteral) return std::nullopt;
  FixedLayout layout;
  std::string text;
  for (const DateItem& item : items) {
    if (item.field == kLiteral && !IsDigit(item.text[0])) {
      text += item.text;
      continue;
    }
    const size_t index = std::ranges::find(FixedLayout::kFields, item.field) - FixedLayout::kFields;
    if (index == layout.places.size() || layout.places[index] >= 0 || !item.fill ||
        item.ordinal != 0 || (item.field == kYear && item.width < 4)) {
      return std::nullopt;
    }
    layout.places[index] = static_cast<int>(text.size());
    text.append(item.width, '0');
  }
  if (text.size() > FixedLayout::kMaxBytes) return std::nullopt;
  layout.size = text.copy(layout.text.data(), text.size());
  return layout;
}

}  // namespace

DatePicture::DatePicture(std::string_view picture) {
  constexpr size_t kMaxPictureBytes = 1 << 20, kMaxFieldBytes = 24;
  if (picture.size() > kMaxPictureBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "format string is too long");
  }
  while (!picture.empty()) {
    const bool fill = !TakeKeyword(picture, "FM");
    const bool translated = fill && TakeKeyword(picture, "TM");
    const std::string_view start = picture;
    const auto* keyword = std::ranges::find_if(
        kKeywords, [&](const DateKeyword& known) { return TakeKeyword(picture, known.name); });
    if (keyword == std::end(kKeywords)) {
      const std::string literal = TakeLiteral(picture);
      for (std::string_view rest = literal; !rest.empty();) {
        items.push_back({.text = std::string(FirstCharacters(rest, 1)), .quoted = start[0] == '"'});
        rest.remove_prefix(items.back().text.size());
      }
      max_bytes += literal.size();
      continue;
    }
    DateItem item{keyword->field, std::string(start.substr(0, keyword->name.size())),
                  keyword->width, fill};
    const char next = picture.empty() ? '\0' : picture[0];
    if (TakeKeyword(picture, "TH")) {
      item.ordinal = next;
    } else if (picture.starts_with("SP")) {  // Reserved for spelling out, and without effect.
      picture.remove_prefix(2);
    }
    item.words = WordsOf(item, fill && (!translated || item.field == kRomanMonth));
    has_date |= item.field != kMeridiem && (item.field < kHour12 || item.field >= kYear);
    max_bytes += kMaxFieldBytes;
    items.push_back(std::move(item));
  }
  fixed = LayOut(items);
}

}  // namespace threescore::formatting
