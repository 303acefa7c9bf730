#include "engine/base/cancellation.h"

#include "engine/base/error.h"

namespace threescore {

void Cancellation::Throw() const {
  if (reason_.load() == Reason::kShutdown) {
    throw SqlError(SqlState::kAdminShutdown, "terminating connection due to administrator command");
  }
  throw SqlError(SqlState::kQueryCanceled, "canceling statement due to user request");
}

}  // namespace threescore
