// What one role may do, by PostgreSQL's rules. Every check of a privilege goes through here.
//
// The answers come from the latest catalog, even in a transaction that reads an older one, so a
// REVOKE holds from the next statement on. A role that has been dropped has only PUBLIC's rights.
#pragma once

#include <string_view>
#include <vector>

#include "engine/catalog/acl_lookup.h"

namespace threescore {

// It must not outlive the view. A superuser passes every test. Each Require throws 42501.
class Rights {
 public:
  // Those of the current user.
  explicit Rights(const CatalogView& catalog) : Rights(catalog, catalog.user()) {}
  // `role` may be kPublicRole.
  Rights(const CatalogView& catalog, Oid role);

  Oid role() const { return oid_; }
  bool superuser() const { return role_ != nullptr && role_->superuser; }
  // Such as &Role::creates_roles. Attributes are never inherited.
  bool Is(bool Role::* attribute) const;

  // Whether it is that role or inherits from it.
  bool HasPrivilegesOf(Oid role) const;
  // Whether it could SET ROLE to it.
  bool IsMemberOf(Oid role) const;
  bool IsAdminOf(Oid role) const;
  // Itself, and then those that it inherits from, nearest first.
  const std::vector<Oid>& inherited() const { return inherited_; }

  bool Owns(const Securable& object) const;
  Privileges On(const Securable& object) const;
  // Those that it may grant to others.
  Privileges GrantableOn(const Securable& object) const;
  // These two include what it holds on the whole relation.
  Privileges OnColumn(const Relation& relation, FieldId column) const;
  Privileges GrantableOnColumn(const Relation& relation, FieldId column) const;

  // Each is true if it holds any of `wanted`.
  bool Has(const Securable& object, Privileges wanted) const { return (On(object) & wanted) != 0; }
  bool HasOnColumn(const Relation& relation, FieldId column, Privileges wanted) const {
    return (OnColumn(relation, column) & wanted) != 0;
  }
  bool HasOnAnyColumn(const Relation& relation, Privileges wanted) const;
  // Whether it owns the object, or holds a privilege on it or on one of its columns.
  bool MaySee(const Securable& object) const;

  // Whether the table's row policies bind it.
  bool IsBoundByPolicies(const Relation& table) const;
  // Whether it may read the column in every row, and so may see its statistics. With 0, all
  // columns.
  bool ReadsEveryRow(const Relation& relation, FieldId column = 0) const;

  void Require(const Securable& object, Privileges wanted) const;
  void RequireOwner(const Securable& object) const;
  void RequireMemberOf(const Role& role) const;
  // `action` completes "must be superuser to ...".
  void RequireSuperuser(std::string_view action) const;
  // For one of the predefined roles.
  void RequirePrivilegesOf(Oid role, std::string_view action) const;

 private:
  Oid OwnerOf(const Securable& object) const;
  Privileges Listed(const Acl& acl, Privileges AclItem::* part) const;
  Privileges Listed(const Securable& object, FieldId column, Privileges AclItem::* part) const;

  const CatalogView& view_;
  const Catalog& catalog_;
  const Database& database_;
  Oid oid_;
  const Role* role_;  // Or null.
  std::vector<Oid> inherited_;
};

// The role and those that it is a member of, nearest first. With `inheriting`, only through roles
// that inherit. The owner of `database`, which may be null, is a member of pg_database_owner.
std::vector<Oid> RolesOf(Oid role, bool inheriting, const Catalog& catalog,
                         const Database* database);

// Throws 42704.
const Role& GetRole(std::string_view name, const Catalog& catalog);

// "permission denied for table sales"
SqlError PermissionDenied(const Securable& object);

}  // namespace threescore
