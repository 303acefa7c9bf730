#include "engine/session/startup.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "engine/commands/setting_definitions.h"
#include "engine/types/text_form.h"

namespace threescore {
namespace {

// Splits at spaces. A backslash makes the next character an ordinary one.
std::vector<std::string> SplitArguments(std::string_view text) {
  std::vector<std::string> arguments(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::ascii_isspace(text[i])) {
      arguments.emplace_back();
    } else {
      if (text[i] == '\\' && i + 1 < text.size()) ++i;
      arguments.back() += text[i];
    }
  }
  std::erase(arguments, "");
  return arguments;
}

// `-c name=value`, `-cname=value` and `--name=value`.
NamedValues ParseOptions(std::string_view options) {
  NamedValues settings;
  const std::vector<std::string> arguments = SplitArguments(options);
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string argument = arguments[i];
    if (argument == "-c" && i + 1 < arguments.size()) argument += arguments[++i];
    const size_t equals = argument.find('=');
    if (equals == std::string::npos ||
        !(argument.starts_with("-c") || argument.starts_with("--"))) {
      throw SqlError(SqlState::kSyntaxError, "invalid command-line argument for server process: {}",
                     argument)
          .Hint("Give each option as \"-c name=value\".");
    }
    std::string name = argument.substr(2, equals - 2);
    std::ranges::replace(name, '-', '_');
    settings.emplace_back(std::move(name), argument.substr(equals + 1));
  }
  return settings;
}

}  // namespace

Startup::Startup(const NamedValues& parameters) {
  for (const auto& [name, value] : parameters) {
    ValidateUtf8(name);
    // That one is cleaned, and may come from a program's name in any encoding.
    if (name != "application_name") ValidateUtf8(value);
    if (name == "user") {
      user = value;
    } else if (name == "database") {
      database = value;
    } else if (name == "options") {
      const NamedValues options = ParseOptions(value);
      settings.insert(settings.begin(), options.begin(), options.end());
    } else if (name == "replication") {
      if (ParseSwitch(value).value_or(true)) throw NotSupported("replication");
    } else {
      settings.emplace_back(name, value);
    }
  }
  if (user.empty()) {
    throw SqlError(SqlState::kInvalidAuthorizationSpecification,
                   "no PostgreSQL user name specified in startup packet");
  }
  if (database.empty()) database = user;
}

}  // namespace threescore
