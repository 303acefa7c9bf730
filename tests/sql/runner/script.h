// Reads and writes test files, whose format is in tests/sql/README.md.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace threescore::sql_test {

struct Record {
  std::string comments;  // The comment and blank lines before it, as they are.
  int line = 0;
  std::string directive;  // "statement ok INSERT 0 1", "query rowsort", ...
  std::string sql;
  std::optional<std::vector<std::string>> block;  // After "----": the answer, or COPY's input.

  bool operator==(const Record&) const = default;
};

struct Script {
  std::filesystem::path path;
  std::vector<Record> records;
};

// Reads the named files, and the .test files in the named folders. Throws if there are none.
std::vector<Script> ReadScripts(std::span<char* const> paths);
void WriteScript(const Script& script);

// Prints where the two differ, if they do, and returns whether they are the same.
bool Compare(const Script& script, const Record& expected, const Record& actual,
             std::string_view setting);

}  // namespace threescore::sql_test
