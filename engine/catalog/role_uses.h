// Where the catalog names roles, which keeps them from being dropped. No index is kept of it.
#pragma once

#include <functional>

#include "engine/catalog/catalog.h"

namespace threescore {

struct RoleUse {
  // The letters are those of pg_shdepend.
  enum class Kind : uint8_t { kOwner = 'o', kPrivileges = 'a', kPolicy = 'r' };
  enum class Holder : uint8_t { kDatabase, kSchema, kRelation, kObject, kDefaultAcl, kPolicy };

  Oid role = 0;
  Kind kind = Kind::kOwner;
  const Database* database = nullptr;
  Holder holder = Holder::kDatabase;
  Oid object = 0;
  FieldId column = 0;
  Oid table = 0;  // Of a policy.
};

// Leaves out the built-in roles, and an owner's own privileges.
void ForEachRoleUse(const Catalog& catalog, const std::function<void(const RoleUse&)>& visit);

using RoleVisitor = std::function<void(Oid role, RoleUse::Kind kind)>;
// Its owner, and the roles of its policies.
void ForEachRoleOf(const Relation& relation, const RoleVisitor& visit);
// Each grantee and grantor once.
void ForEachRoleOf(const Acl& acl, const RoleVisitor& visit);

}  // namespace threescore
