// COMMENT.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::Comment&, CommandContext&) { throw NotSupported("COMMENT"); }

}  // namespace threescore::commands
