// Making sequences. sequence_commands.cc also holds CommandContext's sequence functions.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Fills in what the options leave out. Throws 22023 if they contradict each other or the type.
SequenceDefinition DefineSequence(const std::vector<ast::Option>& options, const Type& type);

// A counter at its start.
std::shared_ptr<Sequence> NewCounter(SequenceDefinition definition, SessionContext& session);
Relation NewSequence(Oid schema, std::string name, const SequenceDefinition& definition,
                     SessionContext& session);

// Those that belong to the table's columns and still exist.
std::vector<const Relation*> SequencesOf(const Relation& table, const CatalogView& catalog);

}  // namespace threescore::commands
