// What the handlers of ast_design.h share with other files.
#pragma once

#include "engine/commands/command_context.h"
#include "engine/parser/ast_design.h"

namespace threescore::commands {

// Drops an index other than the clustered one. Throws 42704.
void DropIndexOf(const Relation& table, const std::string& name, CommandContext& context);

// switch_partition.cc
void Run(const ast::SwitchPartition& change, const ast::DesignCommand& command,
         CommandContext& context);

}  // namespace threescore::commands
