// LOCK TABLE.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::LockTable&, CommandContext&) { throw NotSupported("LOCK TABLE"); }

}  // namespace threescore::commands
