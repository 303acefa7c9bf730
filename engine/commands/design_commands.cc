#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::DesignStatement&, CommandContext&) {
  throw NotSupported("changing a table's design");
}

}  // namespace threescore::commands
