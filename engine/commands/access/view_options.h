// security_barrier, security_invoker and check_option.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Takes out those of `reset` and then adds those of `set`. Throws 22023 for a bad one, and 0A000
// for a check option on a view that cannot be written through.
void SetViewOptions(const std::vector<ast::Option>& set, const std::vector<ast::Option>& reset,
                    Relation& view, const CommandContext& context);

}  // namespace threescore::commands
