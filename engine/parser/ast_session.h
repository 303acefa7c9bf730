// The syntax of the statements on cursors and notifications.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "engine/parser/ast.h"

namespace threescore::ast {

struct DeclareCursor {
  std::string name;
  QueryPtr query;
  bool binary = false, hold = false;
  std::optional<bool> scroll;
};

// FETCH and MOVE. NEXT, PRIOR, FIRST and LAST arrive as what they are short for.
struct Fetch {
  enum class Direction : uint8_t { kForward, kBackward, kAbsolute, kRelative };
  static constexpr int64_t kAll = INT64_MAX;

  std::string cursor;
  Direction direction = Direction::kForward;
  int64_t count = 1;
  bool is_move = false;
};

struct CloseCursor {
  std::optional<std::string> name;  // Otherwise ALL.
};

struct Listen {
  std::string channel;
};

struct Unlisten {
  std::optional<std::string> channel;  // Otherwise *.
};

struct Notify {
  std::string channel, payload;
};

struct SessionCommand {
  std::variant<DeclareCursor, Fetch, CloseCursor, Listen, Unlisten, Notify> node;
};

// Null if the statement is not a T.
template <typename T>
const T* SessionCommandAs(const Statement& statement) {
  const auto* wrapper = statement.As<SessionStatement>();
  return wrapper != nullptr ? std::get_if<T>(&wrapper->command->node) : nullptr;
}

}  // namespace threescore::ast
