#include "tests/sql/runner/script.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace threescore::sql_test {
namespace {

constexpr std::string_view kDivider = "----";
constexpr int kLinesShown = 6;

Script ReadScript(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(fmt::format("cannot read {}", path.string()));
  Script script{path};
  std::string comments;
  Record* open = nullptr;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (open == nullptr && (line.empty() || line[0] == '#')) {
      comments += line + '\n';
    } else if (open == nullptr) {
      script.records.push_back({std::move(comments), number, line});
      open = &script.records.back();
      comments = "";
    } else if (line.empty()) {
      open = nullptr;
    } else if (open->block) {
      open->block->push_back(line);
    } else if (line == kDivider) {
      open->block.emplace();
    } else {
      open->sql += (open->sql.empty() ? "" : "\n") + line;
    }
  }
  return script;
}

void PrintSide(char sign, const std::vector<std::string>& lines, size_t from) {
  for (size_t i = from; i < std::min(lines.size(), from + kLinesShown); ++i) {
    fmt::print("  {} {}\n", sign, lines[i]);
  }
}

}  // namespace

std::vector<Script> ReadScripts(std::span<char* const> paths) {
  std::vector<Script> scripts;
  for (const char* path : paths) {
    if (!std::filesystem::is_directory(path)) {
      scripts.push_back(ReadScript(path));
      continue;
    }
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().extension() == ".test") scripts.push_back(ReadScript(entry.path()));
    }
  }
  if (scripts.empty()) throw std::runtime_error("no test files given");
  std::ranges::sort(scripts, {}, &Script::path);
  return scripts;
}

void WriteScript(const Script& script) {
  std::ofstream file(script.path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (const Record& record : script.records) {
    if (&record != &script.records.front()) file << '\n';
    file << record.comments << record.directive << '\n' << record.sql << '\n';
    if (!record.block) continue;
    file << kDivider << '\n';
    for (const std::string& line : *record.block) file << line << '\n';
  }
}

bool Compare(const Script& script, const Record& expected, const Record& actual,
             std::string_view setting) {
  if (expected == actual) return true;
  fmt::print("{}:{}: [{}]\n{}\n", script.path.string(), expected.line, setting, expected.sql);
  if (expected.directive != actual.directive) {
    fmt::print("  - {}\n  + {}\n", expected.directive, actual.directive);
  } else {
    const auto wanted = expected.block.value_or(std::vector<std::string>());
    const auto got = actual.block.value_or(std::vector<std::string>());
    const size_t same = std::ranges::mismatch(wanted, got).in1 - wanted.begin();
    fmt::print("  {} lines expected, {} found; from line {}:\n", wanted.size(), got.size(),
               same + 1);
    PrintSide('-', wanted, same);
    PrintSide('+', got, same);
  }
  return false;
}

}  // namespace threescore::sql_test
