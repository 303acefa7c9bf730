// The metastore's rows for roles and privileges.
#pragma once

#include <string_view>
#include <vector>

#include "engine/catalog/change.h"
#include "engine/catalog/sqlite.h"

namespace threescore {

// A predefined role has a row only once it has been altered.
inline constexpr std::string_view kAccessTables = R"(
  CREATE TABLE role (oid INTEGER PRIMARY KEY, body BLOB NOT NULL);
  CREATE TABLE role_settings (
    in_database INTEGER NOT NULL, role INTEGER NOT NULL, body BLOB NOT NULL,
    PRIMARY KEY (in_database, role));
  CREATE TABLE acl (
    database INTEGER NOT NULL REFERENCES database ON DELETE CASCADE, object INTEGER NOT NULL,
    field INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (database, object, field));
  CREATE TABLE default_acl (
    database INTEGER NOT NULL REFERENCES database ON DELETE CASCADE, oid INTEGER NOT NULL,
    schema INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (database, oid));
)";

void Store(const change::CreateRole& change, Sqlite& sqlite);
void Store(const change::AlterRole& change, Sqlite& sqlite);
void Store(const change::DropRole& change, Sqlite& sqlite);
void Store(const change::SetRoleSettings& change, Sqlite& sqlite);
void Store(const change::SetAcl& change, Sqlite& sqlite);
void Store(const change::SetDefaultAcl& change, Sqlite& sqlite);

// Of an object that is dropped.
void DeleteAcls(Oid database, Oid object, Sqlite& sqlite);
// Of the columns that it no longer has.
void DeleteColumnAcls(Oid database, const Relation& relation, Sqlite& sqlite);

// Each appends what makes them. The second must follow the objects.
void LoadRoles(Sqlite& sqlite, std::vector<Change>& changes);
void LoadPrivileges(Sqlite& sqlite, std::vector<Change>& changes);

}  // namespace threescore
