// Runs PostgreSQL's grammar, and answers questions about its keywords.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/error.h"

struct List;
struct MemoryContextData;

namespace threescore {

// Owns the nodes that the grammar made of one text. A thread may hold only one at a time.
class RawParse {
 public:
  explicit RawParse(const std::string& text);
  ~RawParse();
  RawParse(const RawParse&) = delete;
  RawParse& operator=(const RawParse&) = delete;

  // Why the text was refused, with a byte offset.
  const std::optional<SqlError>& error() const { return error_; }
  // Of RawStmt.
  const List* statements() const { return statements_; }

 private:
  MemoryContextData* memory_;
  const List* statements_ = nullptr;
  std::optional<SqlError> error_;
};

// How far a lower-case word may serve as a name without quotes.
enum class WordUse { kAnyName, kColumnName, kNoColumnName };
WordUse UseOfWord(const std::string& word);

}  // namespace threescore
