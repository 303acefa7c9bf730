// INSERT ... VALUES on the session's thread, without a physical plan or pipelines: for a few rows,
// making those would cost more than all the rest. It follows the same logical plan, with the
// planner's constant folding and the executor's evaluator and writer.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Whether it only writes one batch of listed rows, and returns nothing.
bool IsDirectInsert(const ast::Statement& statement, const BoundStatement& bound);

// Requires IsDirectInsert().
WriteReport InsertDirectly(const BoundStatement& bound, const CommandContext& context);

}  // namespace threescore::commands
