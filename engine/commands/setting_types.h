// The kinds of value that the table of settings refers to.
#pragma once

#include "engine/commands/setting_definitions.h"

namespace threescore::setting_types {

std::string Text(const SettingDefinition& setting, std::string_view value);
std::string Switch(const SettingDefinition& setting, std::string_view value);
std::string Quantity(const SettingDefinition& setting, std::string_view value);
std::string RealNumber(const SettingDefinition& setting, std::string_view value);
std::string Choice(const SettingDefinition& setting, std::string_view value);
std::string MessageLevel(const SettingDefinition& setting, std::string_view value);
std::string TableDistribution(const SettingDefinition& setting, std::string_view value);
std::string ApplicationName(const SettingDefinition& setting, std::string_view value);
std::string ClientEncoding(const SettingDefinition& setting, std::string_view value);
std::string NameList(const SettingDefinition& setting, std::string_view value);
std::string Locale(const SettingDefinition& setting, std::string_view value);
std::string Zone(const SettingDefinition& setting, std::string_view value);

inline constexpr SettingType kText{Text};
inline constexpr SettingType kSwitch{Switch, "bool"};

constexpr SettingType Integer(double min, double max = INT32_MAX, std::string_view unit = "") {
  return {Quantity, "integer", min, max, unit};
}
constexpr SettingType Real(double min, double max) { return {RealNumber, "real", min, max}; }
// If "on" is among them, so are the other spellings of a switch.
constexpr SettingType OneOf(std::string_view choices, SettingType::Normalize normalize = Choice) {
  return {.normalize = normalize, .name = "enum", .choices = choices};
}

}  // namespace threescore::setting_types
