// The handlers of ast_design.h that have a file of their own.
#pragma once

#include "engine/commands/command_context.h"
#include "engine/parser/ast_design.h"

namespace threescore::commands {

// switch_partition.cc
void Run(const ast::SwitchPartition& change, const ast::DesignCommand& command,
         CommandContext& context);

}  // namespace threescore::commands
