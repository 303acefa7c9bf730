// CREATE SEQUENCE.
#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::CreateSequence&, CommandContext&) {
  throw NotSupported("CREATE SEQUENCE");
}

}  // namespace threescore::commands
