// Checks and records what catalog/recorded.h holds. These functions change only the Relation that
// they are given.
#pragma once

#include <span>

#include "engine/commands/command_context.h"

namespace threescore::commands {

// For a new table or materialized view.
void Record(const ast::Recorded& recorded, Relation& table);
// `index` has its method.
void RecordParameters(std::span<const std::string> parameters, TableIndex& index);
void RecordCompression(const std::string& method, const Field& column, Relation& table);
// For LIKE. `first` is the id of the first copied column.
void CopyRecorded(const Relation& source, const ast::TableLike& like, FieldId first,
                  Relation& table);

bool IsOnlyRecorded(const ast::Alter::Action& action);
// Both require such an action.
void Record(const ast::Alter::Action& action, Relation& relation, const CommandContext& context);
void Record(const ast::Alter::Action& action, TableIndex& index, const CommandContext& context);

}  // namespace threescore::commands
