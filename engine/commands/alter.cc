// ALTER.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::Alter&, CommandContext&) { throw NotSupported("ALTER"); }

}  // namespace threescore::commands
