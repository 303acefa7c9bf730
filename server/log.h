// The server's log, on standard error: one line for each event, as text or as JSON. Under journald
// a line starts with its priority and has no time. Whatever a client had a hand in is cut short
// and escaped, so it cannot pass for another line or field. Thread safe.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace threescore::server {

enum class LogLevel : uint8_t { kInfo, kWarning, kError };

struct LogField {
  std::string_view name;
  std::variant<std::string_view, int64_t, double> value;
};

// "text" or "json". Set it before any thread starts.
void SetLogFormat(std::string_view format);
std::string_view LogFormat();

void LogEvent(LogLevel level, std::string_view message,
              std::initializer_list<LogField> fields = {});

inline void LogWarning(std::string_view text) { LogEvent(LogLevel::kWarning, text); }

template <typename... Args>
void Log(fmt::format_string<Args...> format, Args&&... args) {
  LogEvent(LogLevel::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace threescore::server
