#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

struct FormatSettings;

struct SettingDefinition {
  enum Flags : uint8_t {
    kReported = 1,        // The client is told of every change.
    kList = 2,            // SET takes several values.
    kQuoted = 4,          // They are names, which SET quotes.
    kPerTransaction = 8,  // Each transaction starts with the value of "default_" and its name.
  };

  std::string_view name;
  std::string_view initial;
  // Gives the value as SHOW prints it. Throws 22023 for a bad one, and 0A000 for one of
  // PostgreSQL's that we cannot honour. Null if the setting cannot be changed.
  std::string (*normalize)(const SettingDefinition& setting, std::string_view value);
  std::string_view description;
  int flags = 0;
};

// By name, ignoring case.
std::span<const SettingDefinition> AllSettings();
const SettingDefinition* FindSettingDefinition(std::string_view name);

// The spellings that settings and options accept: on, off, true, f, yes, 0 and so on.
std::optional<bool> ParseSwitch(std::string_view text);
// Requires a duration as SHOW prints it.
std::chrono::milliseconds ReadDuration(std::string_view text);
bool NamesUtf8(std::string_view encoding);
// The names in `a, "B c"`. Nullopt if it is malformed.
std::optional<std::vector<std::string>> SplitNames(std::string_view list);
std::string Lowercase(std::string_view text);

// A value for DateStyle may give only the output or only the order; the other stays as it is.
std::string CompleteDateStyle(std::string_view value, const FormatSettings& current);
// Requires normalised values.
void ReadStyles(std::string_view date_style, std::string_view interval_style,
                FormatSettings& format);

}  // namespace threescore
