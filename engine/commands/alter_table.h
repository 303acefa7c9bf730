// The actions of ALTER TABLE that change columns and constraints.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Requires that the table is locked. Reads the rows at most once, whatever the actions.
void AlterColumns(const Relation& table, const std::vector<ast::Alter::Action>& actions,
                  CommandContext& context);

// Whether some file is to store an index that it was not written with.
bool NeedsReindexing(const TableVersion& before, const TableShape& after);

}  // namespace threescore::commands
