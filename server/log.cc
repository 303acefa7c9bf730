#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace threescore::server {
namespace {

constexpr size_t kMaxTextBytes = 4000;

bool as_json = false;

// systemd names the stream, since a program's children may write elsewhere.
bool GoesToJournal() {
  const char* journal = std::getenv("JOURNAL_STREAM");
  struct stat stream{};
  return journal != nullptr && fstat(STDERR_FILENO, &stream) == 0 &&
         journal == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
}

// A logger for each level, since the journal's prefix is not one of spdlog's.
spdlog::logger MakeLogger(int syslog_priority) {
  const bool journal = GoesToJournal();
  const std::string prefix = journal ? fmt::format("<{}>", syslog_priority) : "";
  const char* pattern = as_json   ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","pid":%P,%v})"
                        : journal ? "%v"
                                  : "[%Y-%m-%d %H:%M:%S.%e] [%l] %v";
  spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(prefix + pattern,
                     as_json ? spdlog::pattern_time_type::utc : spdlog::pattern_time_type::local);
  return logger;
}

// Control characters, line separators, and the marks that reorder what a terminal shows.
bool IsUnprintable(UChar32 c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

// With JSON's escapes, and U+FFFD for what is not UTF-8.
void AppendEscaped(std::string_view text, bool quoted, std::string& line) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  if (quoted) line += '"';
  size_t at = 0;
  while (at < text.size() && at < kMaxTextBytes) {
    const size_t start = at;
    UChar32 c = 0;
    U8_NEXT(bytes, at, text.size(), c);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
    if (c < 0) {
      line += "\uFFFD";
    } else if (c == '\n') {
      line += "\\n";
    } else if (IsUnprintable(c)) {
      line += fmt::format("\\u{:04x}", c);
    } else {
      if (quoted && (c == '"' || c == '\\')) line += '\\';
      line += text.substr(start, at - start);
    }
  }
  if (at < text.size()) line += "...";
  if (quoted) line += '"';
}

void AppendField(const LogField& field, std::string& line) {
  line += as_json ? fmt::format(",\"{}\":", field.name) : fmt::format(" {}=", field.name);
  if (const auto* text = std::get_if<std::string_view>(&field.value)) {
    AppendEscaped(*text, /*quoted=*/true, line);
  } else {
    std::visit([&line](auto number) { line += fmt::format("{}", number); }, field.value);
  }
}

}  // namespace

void SetLogFormat(std::string_view format) { as_json = format == "json"; }

std::string_view LogFormat() { return as_json ? "json" : "text"; }

void LogEvent(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
  static std::array loggers = {MakeLogger(6), MakeLogger(4), MakeLogger(3)};
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  std::string line = as_json ? "\"message\":" : "";
  AppendEscaped(message, /*quoted=*/as_json, line);
  for (const LogField& field : fields) AppendField(field, line);
  const auto index = static_cast<size_t>(level);
  loggers[index].log(kLevels[index], spdlog::string_view_t(line));
}

}  // namespace threescore::server
