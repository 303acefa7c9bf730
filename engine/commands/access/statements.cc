#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::AccessStatement&, CommandContext&) {
  throw NotSupported("a statement about roles or privileges");
}

}  // namespace threescore::commands
