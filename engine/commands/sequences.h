// Making and changing sequences. Nothing here adds to the transaction.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Gives a new sequence its definition and counter, or changes those that it has. `type` is that of
// its column, if it has one. Throws 22023 if the options contradict each other or the type.
void DefineSequence(Relation& sequence, const ast::SequenceOptions& options,
                    const CommandContext& context, const std::optional<Type>& type = std::nullopt);
// Only a new identity column can have SEQUENCE NAME.
void RefuseSequenceName(const ast::SequenceOptions& options);

// A counter at its start.
std::shared_ptr<Sequence> NewCounter(SequenceDefinition definition, SessionContext& session);

// Those that belong to the table's columns and still exist.
std::vector<const Relation*> SequencesOf(const Relation& table, const CatalogView& catalog);
// Null if it belongs to no table.
const Relation* OwnerOf(const Relation& sequence, const CatalogView& catalog);
// What OWNED BY, if the options have it, does to the old and the new table. Locks both.
std::vector<Change> ChangeOwner(const Relation& sequence, const ast::SequenceOptions& options,
                                const CommandContext& context);

}  // namespace threescore::commands
