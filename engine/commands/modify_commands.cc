// UPDATE, DELETE and MERGE.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::Update&, CommandContext&) { throw NotSupported("UPDATE"); }

CommandPtr Start(const ast::Delete&, CommandContext&) { throw NotSupported("DELETE"); }

CommandPtr Start(const ast::Merge&, CommandContext&) { throw NotSupported("MERGE"); }

}  // namespace threescore::commands
