// Checks unique indexes, on the control node, against the indexes of the table's files.
//
// A statement checks its rows against the latest committed version. Inserts do not wait for each
// other, so a commit checks them again, against the files that have been committed since.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// A key as an error's detail shows it: (a, b)=(1, null).
std::string DescribeKey(const std::vector<std::string>& names, std::span<const Type> types,
                        std::span<const Value> values, const FormatSettings& format);

// The files that the transaction has added to the table.
FileList UncommittedFiles(Oid table, SessionContext& session);

// Throws 23505 if a live row of `files` repeats a key. `target` is what wrote them, if it is known.
void CheckNewKeys(Oid table, Oid index, const FileList& files, const BoundTarget* target,
                  const CommandContext& context);
// The same for all rows, as when the index is made.
void CheckAllKeys(const Relation& table, const TableIndex& index, const CommandContext& context);

// Call it before the first check of a table's new rows, or before putting that off.
void ExpectRecheck(Oid table, SessionContext& session);
// Throws now what the commit would, for the keys that are not deferrable. Otherwise deleting its
// own row of a repeated key would cascade to the children of the other.
void RecheckEarly(Oid table, SessionContext& session);
// What the commit must check. If that may be much, most of it is done now, while others can commit.
Transaction::Validation PrepareRecheck(SessionContext& session);

}  // namespace threescore::commands
