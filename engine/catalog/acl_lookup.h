// Which privileges are recorded for an object, and which it has if none are.
#pragma once

#include <string_view>

#include "engine/catalog/catalog.h"

namespace threescore {

// Anything that has an owner. It refers to the object's name.
struct Securable {
  Securable(const Relation& relation);
  Securable(const Schema& schema);
  Securable(const Database& database);
  Securable(const UserObject& object);

  // As in ObjectAcl.
  Oid acl_key() const { return kind == AclKind::kDatabase ? 0 : oid; }

  AclKind kind;  // A collation, which has no privileges, counts as a type.
  Oid oid, owner;
  std::string_view noun, name;  // For messages: "table", "sales".
};

Privileges AllPrivileges(AclKind kind);
// As acldefault() gives it.
Acl DefaultAclOf(AclKind kind, Oid owner);

// What a system table or schema, or `public`, starts with. Null for anything else.
const Acl* InitialAclOf(const Securable& object);
// As the catalogs show it: null stands for the default. For a Database, `database` is that one.
const Acl* AclOf(const Securable& object, const Database& database, FieldId column = 0);
// With the default filled in.
Acl EffectiveAclOf(const Securable& object, const Database& database, FieldId column = 0);

}  // namespace threescore
