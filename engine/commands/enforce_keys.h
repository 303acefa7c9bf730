// Decides which keys a write must check, and when. A statement's rows join its transaction first;
// then its unique keys are checked, the actions of foreign keys run, each as a write of its own,
// and last the foreign keys are checked. A failure aborts the statement, and so undoes all of that.
#pragma once

#include <span>

#include "engine/commands/command_context.h"

namespace threescore::commands {

// Locks the targets and all that their foreign keys can reach, in an order that all statements
// share.
void LockTargets(std::span<const BoundTarget> targets, const CommandContext& context);

// `files` are those that each target has written. Requires LockTargets().
void EnforceKeys(std::span<const BoundTarget> targets, std::span<const FileList> files,
                 const CommandContext& context);

// Runs the checks that were put off and are no longer deferred.
void CheckDeferredKeys(const CommandContext& context);
// Runs all of them, for the commit.
void CheckDeferredKeys(SessionContext& session);

// For ALTER TABLE. `rewritten` are the fields whose values it changes. The first comes before the
// table is changed, and the second afterwards: it checks the rows against the keys that are new to
// them.
void LockParents(const Relation& table, const std::vector<FieldId>& rewritten,
                 const CommandContext& context);
void VerifyKeys(const Relation& before, const std::vector<FieldId>& rewritten,
                const CommandContext& context);
// Whether that will read rows.
bool HasKeysToVerify(const Relation& before, const Relation& after);

}  // namespace threescore::commands
