// The server's log, on standard error. Thread safe.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace threescore::server {

void LogLine(std::string_view line);
// For text that a client had a hand in: it is cut short, and cannot pass for another line.
void LogWarning(std::string_view text);

template <typename... Args>
void Log(fmt::format_string<Args...> format, Args&&... args) {
  LogLine(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace threescore::server
