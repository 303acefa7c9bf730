// CREATE INDEX, REINDEX and SET CONSTRAINTS.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::CreateIndex&, CommandContext&) { throw NotSupported("CREATE INDEX"); }
CommandPtr Start(const ast::Reindex&, CommandContext&) { throw NotSupported("REINDEX"); }
CommandPtr Start(const ast::SetConstraints&, CommandContext&) {
  throw NotSupported("SET CONSTRAINTS");
}

}  // namespace threescore::commands
