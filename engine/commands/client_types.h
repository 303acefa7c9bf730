// What commands and their session tell a client.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/error.h"
#include "engine/types/type.h"

namespace threescore {

struct ResultColumn {
  std::string name;
  Type type;
  Oid table = 0;  // With `table_column`, where the values come from, if straight from a relation.
  int16_t table_column = 0;
  bool binary = false;  // The format that Bind or COPY asked for.
};

enum class ResultKind : uint8_t {
  kEmpty,    // The text held no statement.
  kCommand,  // Just Finish().
  kRows,     // Next() until nullopt, then Finish().
  kCopyOut,  // The same, but each batch is one plain kString vector of lines, with their ends.
  kCopyIn,   // Write() every chunk, then Finish(); or Session::Abort() to load nothing.
};

// What Describe tells of a prepared statement or a portal.
struct Statement {
  std::vector<Oid> parameter_types;
  bool returns_rows = false;  // Then there may still be no columns.
  std::vector<ResultColumn> columns;
};

inline constexpr std::string_view kResultChangedMessage = "cached plan must not change result type";

struct Notification {
  int32_t sender = 0;  // A pid.
  std::string channel, payload;
};

enum class TransactionStatus : char { kIdle = 'I', kInBlock = 'T', kFailed = 'E' };

using NamedValues = std::vector<std::pair<std::string, std::string>>;

// Called on the thread that called the session. `severity` is "WARNING", "NOTICE" or "INFO".
using NoticeHandler = std::function<void(std::string_view severity, const SqlError& notice)>;

}  // namespace threescore
