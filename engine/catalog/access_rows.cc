#include "engine/catalog/access_rows.h"

#include <algorithm>

#include "engine/catalog/sealed_rows.h"

namespace threescore {
namespace {

using Row = Sqlite::Row;

void PutRole(const Role& role, Sqlite& sqlite) {
  PutRow(sqlite, "REPLACE INTO role VALUES (?, ?)", {role.oid}, role);
}

}  // namespace

void Store(const change::CreateRole& change, Sqlite& sqlite) { PutRole(change.role, sqlite); }

void Store(const change::AlterRole& change, Sqlite& sqlite) { PutRole(change.role, sqlite); }

void Store(const change::DropRole& change, Sqlite& sqlite) {
  sqlite.Run("DELETE FROM role WHERE oid = ?", {change.role});
  sqlite.Run("DELETE FROM role_settings WHERE role = ?", {change.role});
}

void Store(const change::SetRoleSettings& change, Sqlite& sqlite) {
  const RoleSettings& entry = change.settings;
  if (entry.settings.empty()) {
    sqlite.Run("DELETE FROM role_settings WHERE in_database = ? AND role = ?",
               {entry.database, entry.role});
  } else {
    PutRow(sqlite, "REPLACE INTO role_settings VALUES (?, ?, ?)", {entry.database, entry.role},
           entry);
  }
}

void Store(const change::SetAcl& change, Sqlite& sqlite) {
  const ObjectAcl& entry = change.entry;
  if (entry.column != 0 && entry.acl.empty()) {
    sqlite.Run("DELETE FROM acl WHERE database = ? AND object = ? AND field = ?",
               {change.database, entry.object, entry.column});
  } else {
    PutRow(sqlite, "REPLACE INTO acl VALUES (?, ?, ?, ?)",
           {change.database, entry.object, entry.column}, entry);
  }
}

void Store(const change::SetDefaultAcl& change, Sqlite& sqlite) {
  const DefaultAcl& entry = change.entry;
  if (change.removes) {
    sqlite.Run("DELETE FROM default_acl WHERE database = ? AND oid = ?",
               {change.database, entry.oid});
  } else {
    PutRow(sqlite, "REPLACE INTO default_acl VALUES (?, ?, ?, ?)",
           {change.database, entry.oid, entry.schema}, entry);
  }
}

void DeleteAcls(Oid database, Oid object, Sqlite& sqlite) {
  sqlite.Run("DELETE FROM acl WHERE database = ? AND object = ?", {database, object});
  sqlite.Run("DELETE FROM default_acl WHERE database = ? AND schema = ?", {database, object});
}

void DeleteColumnAcls(Oid database, const Relation& relation, Sqlite& sqlite) {
  std::vector<FieldId> listed;
  sqlite.Run("SELECT field FROM acl WHERE database = ? AND object = ? AND field <> 0",
             {database, relation.oid}, [&](const Row& row) { listed.push_back(row.Integer(0)); });
  for (const FieldId column : listed) {
    if (std::ranges::count(relation.columns, column, &Field::id) > 0) continue;
    Store(change::SetAcl{database, {relation.oid, column}}, sqlite);
  }
}

void LoadRoles(Sqlite& sqlite, std::vector<Change>& changes) {
  for (Role& role : PredefinedRoles()) changes.emplace_back(change::CreateRole{std::move(role)});
  sqlite.Run("SELECT * FROM role", {},
             [&](const Row& row) { changes.emplace_back(change::CreateRole{BodyOf<Role>(row)}); });
}

void LoadPrivileges(Sqlite& sqlite, std::vector<Change>& changes) {
  sqlite.Run("SELECT * FROM role_settings", {}, [&](const Row& row) {
    changes.emplace_back(change::SetRoleSettings{BodyOf<RoleSettings>(row)});
  });
  sqlite.Run("SELECT * FROM acl", {}, [&](const Row& row) {
    changes.emplace_back(change::SetAcl{static_cast<Oid>(row.Integer(0)), BodyOf<ObjectAcl>(row)});
  });
  sqlite.Run("SELECT * FROM default_acl", {}, [&](const Row& row) {
    changes.emplace_back(
        change::SetDefaultAcl{static_cast<Oid>(row.Integer(0)), BodyOf<DefaultAcl>(row)});
  });
}

}  // namespace threescore
