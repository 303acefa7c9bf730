// Temporary relations. They are ordinary ones in a schema of their session, pg_temp_<oid>, which is
// made with the first of them and dropped when the session ends, or else at the next start.
#pragma once

#include "engine/commands/command_context.h"

namespace threescore::commands {

// The oid of the schema for a new relation, which is the session's own if `temporary` or the name
// asks for that. It may not exist yet.
Oid SchemaForNew(const ast::QualifiedName& name, bool temporary, const CommandContext& context);
// Adds the session's schema to the transaction, if `schema` is that and it is missing.
void EnsureSchema(Oid schema, SessionContext& session);

bool ReadsTemporary(const std::vector<Oid>& relations, const CommandContext& context);
// Throws 0A000 if the relation is permanent but needs something temporary.
void RefuseTemporaryUses(const Relation& relation, const CommandContext& context);

// Adds what ON COMMIT asks for to the transaction.
void RunOnCommit(SessionContext& session);
// DISCARD TEMP.
void DiscardTemporary(SessionContext& session);

// The changes that drop a temporary schema with all that is in it.
std::vector<Change> TemporarySchemaRemoval(const Database& database, Oid schema);
// Commits their removal: that of one session's, and that of all.
void RemoveTemporarySchema(CatalogStore& store, Oid database, Oid schema);
void RemoveTemporarySchemas(CatalogStore& store);

}  // namespace threescore::commands
