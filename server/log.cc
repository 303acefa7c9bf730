#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <string>

namespace threescore::server {
namespace {

constexpr size_t kMaxWarningBytes = 1000;

void Write(spdlog::level::level_enum level, std::string_view line) {
  static spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.log(level, spdlog::string_view_t(line));
}

}  // namespace

void LogLine(std::string_view line) { Write(spdlog::level::info, line); }

void LogWarning(std::string_view text) {
  std::string line(text.substr(0, kMaxWarningBytes));
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  Write(spdlog::level::warn, line);
}

}  // namespace threescore::server
