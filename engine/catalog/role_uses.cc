#include "engine/catalog/role_uses.h"

#include <set>

#include "engine/catalog/row_policy.h"
#include "engine/catalog/user_object.h"

namespace threescore {
namespace {

using enum RoleUse::Holder;
using Kind = RoleUse::Kind;

void ForEachUseIn(const Database& database, const std::function<void(const RoleUse&)>& visit) {
  const auto note = [&](RoleUse use) {
    use.database = &database;
    if (use.role >= kFirstUserOid) visit(use);
  };
  const auto note_privileges = [&](const Acl& acl, Oid owner, RoleUse use) {
    ForEachRoleOf(acl, [&](Oid role, Kind kind) {
      use.role = role;
      use.kind = kind;
      if (role != owner) note(use);
    });
  };
  const auto note_object = [&](RoleUse::Holder holder, const auto& object) {
    note({.role = object.owner, .holder = holder, .object = object.oid});
    const Oid key = holder == kDatabase ? 0 : object.oid;
    if (const ObjectAcl* entry = database.acls.Find(std::pair(key, FieldId{0}))) {
      note_privileges(entry->acl, object.owner, {.holder = holder, .object = object.oid});
    }
  };
  note_object(kDatabase, database);
  database.schemas.ForEach([&](const Schema& schema) {
    if (!schema.is_temporary()) note_object(kSchema, schema);
  });
  ForEachObject(database, [&](const UserObject& object) { note_object(kObject, object); });
  database.relations.ForEach([&](const Relation& relation) {
    if (relation.kind != RelationKind::kIndex) note_object(kRelation, relation);
    for (const auto& policy : relation.policies) {
      for (const Oid role : policy->roles) {
        note({role, Kind::kPolicy, nullptr, kPolicy, policy->oid, 0, relation.oid});
      }
    }
  });
  database.acls.ForEach([&](const ObjectAcl& entry) {
    if (entry.column == 0) return;
    note_privileges(entry.acl, database.relations.Find(entry.object)->owner,
                    {.holder = kRelation, .object = entry.object, .column = entry.column});
  });
  database.default_acls.ForEach([&](const DefaultAcl& entry) {
    note({.role = entry.role, .holder = kDefaultAcl, .object = entry.oid});
    note_privileges(entry.acl, entry.role, {.holder = kDefaultAcl, .object = entry.oid});
  });
}

}  // namespace

void ForEachRoleUse(const Catalog& catalog, const std::function<void(const RoleUse&)>& visit) {
  catalog.databases.ForEach([&](const Database& database) { ForEachUseIn(database, visit); });
}

void ForEachRoleOf(const Relation& relation, const RoleVisitor& visit) {
  visit(relation.owner, Kind::kOwner);
  for (const auto& policy : relation.policies) {
    for (const Oid role : policy->roles) {
      if (role != kPublicRole) visit(role, Kind::kPolicy);
    }
  }
}

void ForEachRoleOf(const Acl& acl, const RoleVisitor& visit) {
  std::set<Oid> roles;
  for (const AclItem& item : acl) roles.insert({item.grantee, item.grantor});
  roles.erase(kPublicRole);
  for (const Oid role : roles) visit(role, Kind::kPrivileges);
}

}  // namespace threescore
