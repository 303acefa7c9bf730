// Checks foreign keys, by running the queries of binder/foreign_keys.h. The writer's locks keep
// what they find true until it commits: kKeepKeys on a parent for new child rows, and kChangeKeys
// for taking keys away.
#pragma once

#include "engine/binder/foreign_keys.h"
#include "engine/commands/command_context.h"

namespace threescore::commands {

// Names a foreign key in any version of the catalog.
struct ForeignKeyId {
  // Nullopt if it has been dropped.
  std::optional<KeyReference> In(const CatalogView& catalog) const;

  Oid child = 0, key = 0;
};

// Some of a child's live rows: by default all.
struct ChildRows {
  std::optional<FileList> files;  // Those of these that it has,
  FileList new_keys;              // and those of a scratch table.
};

// Throws 23503 if one of them has no parent.
void RequireParents(ForeignKeyId id, const ChildRows& rows, const CommandContext& context);
// Throws 23503 if a child row has a key that its parent has lost in that way.
void RequireNoOrphans(ForeignKeyId id, const TableRows& lost_keys, KeyLoss loss,
                      const CommandContext& context);

}  // namespace threescore::commands
