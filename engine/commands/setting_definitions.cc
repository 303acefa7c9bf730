// The table of settings, and the checks of their values.
#include "engine/commands/setting_definitions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/base/error.h"
#include "engine/types/datetime_text.h"

namespace threescore {
namespace {

using Setting = SettingDefinition;
using Words = std::initializer_list<std::string_view>;

bool IsAmong(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

std::string_view SkipSpaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n\r\f"), text.size()));
}

SqlError Invalid(const Setting& setting, std::string_view value) {
  return {SqlState::kInvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
          setting.name, value};
}

SqlError CannotHonour(const Setting& setting, std::string_view value) {
  return NotSupported(fmt::format("the value \"{}\" for parameter \"{}\"", value, setting.name));
}

std::string OneOf(const Setting& setting, std::string_view value, Words honoured,
                  Words refused = {}) {
  std::string word = Lowercase(value);
  if (IsAmong(word, honoured)) return word;
  throw IsAmong(word, refused) ? CannotHonour(setting, value) : Invalid(setting, value);
}

// Refuses all but the initial value.
template <auto Normalize>
std::string Fixed(const Setting& setting, std::string_view value) {
  std::string normalized = Normalize(setting, value);
  if (normalized != setting.initial) throw CannotHonour(setting, value);
  return normalized;
}

std::string Text(const Setting&, std::string_view value) { return std::string(value); }

std::string Switch(const Setting& setting, std::string_view value) {
  const std::optional<bool> on = ParseSwitch(value);
  if (!on) {
    throw SqlError(SqlState::kInvalidParameterValue, "parameter \"{}\" requires a Boolean value",
                   setting.name);
  }
  return *on ? "on" : "off";
}

struct Unit {
  std::string_view name;
  int64_t size;
};

// Each from the largest down.
constexpr Unit kTimeUnits[] = {
    {"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}};
constexpr Unit kSizeUnits[] = {{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}};

std::string Quantity(const Setting& setting, std::string_view value, int64_t min, int64_t max,
                     std::span<const Unit> units) {
  const std::string_view text = SkipSpaces(value);
  double count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  const std::string_view suffix = SkipSpaces({end, text.end()});
  const auto given = std::ranges::find(units, suffix, &Unit::name);
  if (failure != std::errc() || (!suffix.empty() && given == units.end())) {
    throw Invalid(setting, value);
  }
  const double rounded = std::rint(count * (suffix.empty() ? 1 : given->size));
  if (!(std::abs(rounded) <= INT32_MAX)) throw Invalid(setting, value);
  const auto amount = static_cast<int64_t>(rounded);
  if (amount < min || amount > max) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "{} is outside the valid range for parameter \"{}\" ({} .. {})", amount,
                   setting.name, min, max);
  }
  for (const Unit& unit : units) {
    if (amount == 0 || amount % unit.size != 0) continue;
    return fmt::format("{}{}", amount / unit.size, unit.name);
  }
  return std::to_string(amount);
}

std::string Duration(const Setting& setting, std::string_view value) {
  return Quantity(setting, value, 0, INT32_MAX, kTimeUnits);
}

std::string Kilobytes(const Setting& setting, std::string_view value) {
  return Quantity(setting, value, 64, INT32_MAX, kSizeUnits);
}

std::string CommitLevel(const Setting& setting, std::string_view value) {
  if (ParseSwitch(value)) return Switch(setting, value);
  return OneOf(setting, value, {"local", "remote_write", "remote_apply"});
}

std::string FloatDigits(const Setting& setting, std::string_view value) {
  return Quantity(setting, value, -15, 3, {});
}

std::string ApplicationName(const Setting&, std::string_view value) {
  std::string name(value.substr(0, 63));
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isprint(c); }, '?');
  return name;
}

// Encodings' names are compared by their letters and digits.
std::string EncodingKey(std::string_view encoding) {
  std::string key = Lowercase(encoding);
  std::erase_if(key, [](char c) { return !absl::ascii_isalnum(c); });
  return key;
}

std::string ClientEncoding(const Setting& setting, std::string_view value) {
  if (NamesUtf8(value)) return "UTF8";
  const std::string key = EncodingKey(value);
  if (key == "sqlascii") return "SQL_ASCII";  // Asks for no conversion.
  const Words families = {"latin",    "win",  "iso", "euc", "koi8",  "sjis",
                          "shiftjis", "big5", "gb",  "uhc", "johab", "mule"};
  const bool exists = std::ranges::any_of(families, [&](auto f) { return key.starts_with(f); });
  throw exists ? CannotHonour(setting, value) : Invalid(setting, value);
}

std::vector<std::string> RequireNames(const Setting& setting, std::string_view value) {
  std::optional<std::vector<std::string>> names = SplitNames(value);
  if (!names) throw Invalid(setting, value).Detail("List syntax is invalid.");
  return std::move(*names);
}

std::string NameList(const Setting& setting, std::string_view value) {
  RequireNames(setting, value);
  return std::string(value);
}

// Each in the order of its enumeration.
constexpr std::string_view kDateOutputs[] = {"ISO", "SQL", "Postgres", "German"};
constexpr std::string_view kDateOrders[] = {"MDY", "DMY", "YMD"};
constexpr std::string_view kIntervalOutputs[] = {"postgres", "postgres_verbose", "sql_standard",
                                                 "iso_8601"};

template <typename Enum>
std::optional<Enum> FindWord(std::span<const std::string_view> words, std::string_view word) {
  const auto found = std::ranges::find(words, Lowercase(word), Lowercase);
  return found == words.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - words.begin()));
}

struct DateStyleParts {
  std::optional<DateOutput> output;
  std::optional<DateOrder> order;
};

DateStyleParts ReadDateStyle(std::string_view value) {
  const Setting& setting = *FindSettingDefinition("DateStyle");
  DateStyleParts parts;
  const auto set = [&](auto& part, auto choice) {
    if (part && part != choice) {
      throw Invalid(setting, value).Detail("Conflicting \"datestyle\" specifications.");
    }
    part = choice;
  };
  bool defaults = false;
  for (const std::string& given : RequireNames(setting, value)) {
    std::string word = Lowercase(given);
    if (word.starts_with("euro")) word = "dmy";
    if (word.starts_with("noneuro") || word == "us") word = "mdy";
    if (word.starts_with("postgres")) word = "postgres";
    if (const auto output = FindWord<DateOutput>(kDateOutputs, word)) {
      set(parts.output, output);
    } else if (const auto order = FindWord<DateOrder>(kDateOrders, word)) {
      set(parts.order, order);
    } else if (word == "default") {
      defaults = true;
    } else {
      throw Invalid(setting, value).Detail("Unrecognized key word: \"{}\".", given);
    }
  }
  if (defaults)
    return {parts.output.value_or(DateOutput::kIso), parts.order.value_or(DateOrder::kMdy)};
  if (parts.output == DateOutput::kGerman && !parts.order) parts.order = DateOrder::kDmy;
  return parts;
}

std::string IntervalStyle(const Setting& setting, std::string_view value) {
  if (!FindWord<IntervalOutput>(kIntervalOutputs, value)) throw Invalid(setting, value);
  return Lowercase(value);
}

std::string ByteaOutput(const Setting& setting, std::string_view value) {
  return OneOf(setting, value, {"hex", "escape"});
}

std::string Isolation(const Setting& setting, std::string_view value) {
  return OneOf(setting, value,
               {"read uncommitted", "read committed", "repeatable read", "serializable"});
}

std::string MessageLevel(const Setting& setting, std::string_view value) {
  const std::string level = OneOf(setting, value,
                                  {"debug", "debug1", "debug2", "debug3", "debug4", "debug5", "log",
                                   "info", "notice", "warning", "error"});
  return level == "debug" ? "debug2" : level;
}

std::string XmlOption(const Setting& setting, std::string_view value) {
  return OneOf(setting, value, {"content", "document"});
}

std::string Locale(const Setting& setting, std::string_view value) {
  if (!IsAmong(value, {"C", "POSIX", "C.UTF-8", "C.utf8"})) throw CannotHonour(setting, value);
  return std::string(value);
}

// Of "-8" or "INTERVAL '-08:00'". NaN for anything else.
double HoursIn(const Setting& setting, std::string_view value) {
  constexpr std::string_view kOpening = "interval '";
  if (double hours = 0; absl::SimpleAtod(std::string(value), &hours)) return hours;
  if (!Lowercase(value).starts_with(kOpening) || !value.ends_with('\'')) return NAN;
  const Interval offset =
      ParseInterval(value.substr(kOpening.size(), value.size() - kOpening.size() - 1), -1,
                    IntervalOutput::kPostgres);
  if (offset.months != 0 || offset.days != 0) throw Invalid(setting, value);
  return static_cast<double>(offset.microseconds) / kMicrosPerHour;
}

std::string Zone(const Setting& setting, std::string_view value) {
  std::string name(value);
  // A bare number or an interval counts east of Greenwich, where POSIX counts west.
  if (const double hours = HoursIn(setting, value); std::abs(hours) < 168) {
    const int seconds = static_cast<int>(std::abs(hours) * 3600 + 1e-6);
    std::string offset = fmt::format("{:02}", seconds / 3600);
    if (seconds % 3600 != 0) offset += fmt::format(":{:02}", seconds / 60 % 60);
    if (seconds % 60 != 0) offset += fmt::format(":{:02}", seconds % 60);
    name = hours < 0 ? fmt::format("<-{0}>+{0}", offset) : fmt::format("<+{0}>-{0}", offset);
  }
  if (!TimeZone::Find(name)) throw Invalid(setting, value);
  return TimeZone::Spelling(name);
}

using enum Setting::Flags;

constexpr Setting kSettings[] = {
    {"application_name", "", ApplicationName, "The client's name for itself.", kReported},
    {"array_nulls", "on", Fixed<Switch>, "NULL in an array's text is a null."},
    {"bytea_output", "hex", ByteaOutput, "How bytea is printed."},
    {"check_function_bodies", "on", Switch,
     "Whether CREATE FUNCTION checks a body that is a string."},
    {"client_encoding", "UTF8", ClientEncoding, "The client's character set.", kReported},
    {"client_min_messages", "notice", MessageLevel, "The least level of message that is sent."},
    {"DateStyle", "ISO, MDY", NameList, "How dates are printed and read.", kReported | kList},
    {"default_table_access_method", "heap", Fixed<Text>, "No effect: tables are column stores."},
    {"default_tablespace", "", Fixed<Text>, "No effect: there are no tablespaces."},
    {"default_transaction_deferrable", "off", Switch, "transaction_deferrable at the start."},
    {"default_transaction_isolation", "read committed", Isolation,
     "transaction_isolation at the start."},
    {"default_transaction_read_only", "off", Switch, "transaction_read_only at the start.",
     kReported},
    {"escape_string_warning", "on", Switch, "No effect: strings conform to the standard."},
    {"extra_float_digits", "1", FloatDigits, "Above 0, floats are printed exactly."},
    {"idle_in_transaction_session_timeout", "0", Duration,
     "How long a transaction may wait for its client."},
    {"idle_session_timeout", "0", Duration, "How long a session may be idle between transactions."},
    {"in_hot_standby", "off", nullptr, "Whether this server is a standby.", kReported},
    {"integer_datetimes", "on", nullptr, "Times are counts of microseconds.", kReported},
    {"IntervalStyle", "postgres", IntervalStyle, "How intervals are printed.", kReported},
    {"is_superuser", "on", nullptr, "Whether the user is a superuser.", kReported},
    {"jit", "off", Switch, "No effect: queries are not compiled."},
    {"lc_collate", "C.UTF-8", nullptr, "The locale that orders text."},
    {"lc_ctype", "C.UTF-8", nullptr, "The locale that classifies characters."},
    {"lc_messages", "C.UTF-8", Locale, "The locale of messages."},
    {"lc_monetary", "C.UTF-8", Locale, "The locale of money."},
    {"lc_numeric", "C.UTF-8", Locale, "The locale of numbers."},
    {"lc_time", "C.UTF-8", Locale, "The locale of dates and times."},
    {"lock_timeout", "0", Duration, "How long a statement may wait for one lock."},
    {"maintenance_work_mem", "64MB", Kilobytes, "No effect: the server has one memory limit."},
    {"max_identifier_length", "63", nullptr, "The most bytes in a name."},
    {"max_index_keys", "32", nullptr, "The most columns in an index, for drivers that ask."},
    {"role", "none", Text, "The role taken in place of the user."},
    {"row_security", "on", Switch, "If off, a query that a row policy would filter fails."},
    {"search_path", "\"$user\", public", NameList, "The schemas in which names are looked up.",
     kList | kQuoted},
    {"server_encoding", "UTF8", nullptr, "The character set of stored text.", kReported},
    {"server_version", "15.1 (Threescore)", nullptr, "The PostgreSQL release whose SQL is spoken.",
     kReported},
    {"server_version_num", "150001", nullptr, "server_version as a number."},
    {"session_authorization", "postgres", Text, "The session's user.", kReported},
    {"standard_conforming_strings", "on", Fixed<Switch>, "A backslash in '...' is no escape.",
     kReported},
    {"statement_timeout", "0", Duration, "How long a statement may take."},
    {"synchronize_seqscans", "on", Switch, "No effect: scans are independent."},
    {"synchronous_commit", "on", CommitLevel, "No effect: every commit is durable."},
    {"TimeZone", "UTC", Zone, "The zone in which times are printed and read.", kReported},
    {"transaction_deferrable", "off", Switch, "No effect: readers neither wait nor fail.",
     kPerTransaction},
    {"transaction_isolation", "read committed", Isolation, "This transaction's isolation level.",
     kPerTransaction},
    {"transaction_read_only", "off", Switch, "Whether this transaction refuses to write.",
     kPerTransaction},
    {"work_mem", "4MB", Kilobytes, "No effect: the server has one memory limit."},
    {"xmloption", "content", XmlOption, "No effect: there is no xml type."},
};

// Takes one name from the front of `rest`.
std::optional<std::string> TakeName(std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view word = rest.substr(0, rest.find_first_of(", \t\n\r\f"));
    rest.remove_prefix(word.size());
    return word.empty() ? std::nullopt : std::optional(Lowercase(word));
  }
  std::string name;
  while (true) {
    const size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    name += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (!rest.starts_with('"')) return name;
    name += '"';
  }
}

}  // namespace

std::span<const SettingDefinition> AllSettings() { return kSettings; }

const SettingDefinition* FindSettingDefinition(std::string_view name) {
  const Setting* found = std::ranges::find_if(kSettings, [&](const Setting& setting) {
    return setting.name.size() == name.size() &&
           (setting.name == name ||
            std::ranges::equal(setting.name, name, {}, absl::ascii_tolower, absl::ascii_tolower));
  });
  return found != std::end(kSettings) ? found : nullptr;
}

std::string CompleteDateStyle(std::string_view value, const FormatSettings& current) {
  const DateStyleParts parts = ReadDateStyle(value);
  return fmt::format("{}, {}",
                     kDateOutputs[static_cast<int>(parts.output.value_or(current.date_style))],
                     kDateOrders[static_cast<int>(parts.order.value_or(current.date_order))]);
}

void ReadStyles(std::string_view date_style, std::string_view interval_style,
                FormatSettings& format) {
  const DateStyleParts parts = ReadDateStyle(date_style);
  format.date_style = *parts.output;
  format.date_order = *parts.order;
  format.interval_style = *FindWord<IntervalOutput>(kIntervalOutputs, interval_style);
}

std::optional<bool> ParseSwitch(std::string_view text) {
  const std::string word = Lowercase(text);
  const auto begins = [&](std::string_view whole) {
    return !word.empty() && whole.starts_with(word);
  };
  if (begins("true") || begins("yes") || IsAmong(word, {"on", "1"})) return true;
  if (begins("false") || begins("no") || IsAmong(word, {"of", "off", "0"})) return false;
  return std::nullopt;
}

std::chrono::milliseconds ReadDuration(std::string_view text) {
  int64_t count = 0;
  const std::string_view suffix(std::from_chars(text.begin(), text.end(), count).ptr, text.end());
  if (!suffix.empty()) count *= std::ranges::find(kTimeUnits, suffix, &Unit::name)->size;
  return std::chrono::milliseconds(count);
}

bool NamesUtf8(std::string_view encoding) {
  return IsAmong(EncodingKey(encoding), {"utf8", "unicode"});
}

std::optional<std::vector<std::string>> SplitNames(std::string_view list) {
  std::vector<std::string> names;
  for (list = SkipSpaces(list); !list.empty(); list = SkipSpaces(list)) {
    if (!names.empty()) {
      if (!list.starts_with(',')) return std::nullopt;
      list = SkipSpaces(list.substr(1));
    }
    std::optional<std::string> name = TakeName(list);
    if (!name) return std::nullopt;
    names.push_back(std::move(*name));
  }
  return names;
}

std::string Lowercase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

}  // namespace threescore
