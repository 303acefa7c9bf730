// Synapse's views name their tables, whereas PostgreSQL's hold on to them. So RENAME OBJECT leaves
// the views of a table waiting for its old name. They go on reading that table until another takes
// the name, and from then on read the other.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// RENAME OBJECT.
void RenameLeavingViews(const ast::QualifiedName& name, const std::string& new_name,
                        CommandContext& context);

// Call it when the transaction has given `table` its name. Throws if it lacks a column that a
// waiting view reads.
void AdoptWaitingViews(const Relation& table, const CommandContext& context);

}  // namespace threescore::commands
