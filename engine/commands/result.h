#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/commands/client_types.h"
#include "engine/vector/batch.h"

namespace threescore {

// A running statement. It belongs to its session, and must not be used after a call to either has
// thrown, or after the session's next call.
class Result {
 public:
  virtual ~Result() = default;

  virtual ResultKind kind() const = 0;
  // For COPY, the columns that are copied.
  virtual const std::vector<ResultColumn>& columns() const = 0;

  // At least one and at most `max_rows` rows, or nullopt at the end. To suspend a portal, stop
  // calling, and do not call Finish().
  virtual std::optional<Batch> Next(size_t max_rows = SIZE_MAX) = 0;
  // Chunks may be cut anywhere.
  virtual void Write(std::string_view chunk) = 0;
  // Ends the statement and returns its command tag. For the last statement of a simple query it
  // first commits the implicit transaction.
  virtual std::string Finish() = 0;
};

}  // namespace threescore
