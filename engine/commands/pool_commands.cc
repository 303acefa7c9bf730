// ALTER DATABASE: scaling, pausing and resuming the pool.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::AlterDatabase&, CommandContext&) {
  throw NotSupported("ALTER DATABASE");
}

}  // namespace threescore::commands
