#include "engine/catalog/rights.h"

#include <algorithm>

#include "engine/catalog/user_object.h"

namespace threescore {
namespace {

using namespace privilege;

bool Contains(const std::vector<Oid>& roles, Oid role) {
  return std::ranges::find(roles, role) != roles.end();
}

const Database& LatestDatabase(const CatalogView& view) {
  const Database* database = view.latest().databases.Find(view.database().oid);
  return database != nullptr ? *database : view.database();
}

}  // namespace

std::vector<Oid> RolesOf(Oid role, bool inheriting, const Catalog& catalog,
                         const Database* database) {
  std::vector<Oid> roles = {role};
  const auto add = [&](Oid other) {
    if (!Contains(roles, other)) roles.push_back(other);
  };
  for (size_t next = 0; next < roles.size(); ++next) {
    const Role* member = catalog.roles.Find(roles[next]);
    if (member == nullptr || (inheriting && !member->inherits)) continue;
    for (const Membership& membership : member->memberships) add(membership.role);
    if (database != nullptr && member->oid == database->owner) add(kDatabaseOwnerRole);
  }
  return roles;
}

const Role& GetRole(std::string_view name, const Catalog& catalog) {
  if (const Role* role = catalog.roles.Find(name)) return *role;
  throw SqlError(SqlState::kUndefinedObject, "role \"{}\" does not exist", name);
}

SqlError PermissionDenied(const Securable& object) {
  return {SqlState::kInsufficientPrivilege, "permission denied for {} {}", object.noun,
          object.name};
}

Rights::Rights(const CatalogView& catalog, Oid role)
    : view_(catalog),
      catalog_(catalog.latest()),
      database_(LatestDatabase(catalog)),
      oid_(role),
      role_(catalog_.roles.Find(role)) {
  if (!superuser()) inherited_ = RolesOf(role, /*inheriting=*/true, catalog_, &database_);
}

bool Rights::Is(bool Role::* attribute) const {
  return superuser() || (role_ != nullptr && role_->*attribute);
}

bool Rights::HasPrivilegesOf(Oid role) const { return superuser() || Contains(inherited_, role); }

bool Rights::IsMemberOf(Oid role) const {
  return superuser() || Contains(RolesOf(oid_, /*inheriting=*/false, catalog_, &database_), role);
}

bool Rights::IsAdminOf(Oid role) const {
  if (superuser()) return true;
  const auto administers = [&](const Membership& each) { return each.role == role && each.admin; };
  return std::ranges::any_of(
      RolesOf(oid_, /*inheriting=*/false, catalog_, &database_), [&](Oid oid) {
        const Role* member = catalog_.roles.Find(oid);
        return member != nullptr && std::ranges::any_of(member->memberships, administers);
      });
}

Oid Rights::OwnerOf(const Securable& object) const {
  if (&catalog_ == &view_.catalog()) return object.owner;
  const auto owner = [&](const auto* now) { return now != nullptr ? now->owner : object.owner; };
  if (object.kind == AclKind::kDatabase) return owner(catalog_.databases.Find(object.oid));
  if (object.kind == AclKind::kSchema) return owner(database_.schemas.Find(object.oid));
  const Relation* relation = database_.relations.Find(object.oid);
  return relation != nullptr ? relation->owner : owner(FindObject(database_, object.oid));
}

bool Rights::Owns(const Securable& object) const {
  return superuser() || Contains(inherited_, OwnerOf(object));
}

Privileges Rights::Listed(const Acl& acl, Privileges AclItem::* part) const {
  Privileges held = 0;
  for (const AclItem& item : acl) {
    if (item.grantee == kPublicRole || Contains(inherited_, item.grantee)) held |= item.*part;
  }
  return held;
}

Privileges Rights::Listed(const Securable& object, FieldId column,
                          Privileges AclItem::* part) const {
  const Database* database =
      object.kind == AclKind::kDatabase ? catalog_.databases.Find(object.oid) : &database_;
  if (database == nullptr) return 0;
  if (const Acl* acl = AclOf(object, *database, column)) return Listed(*acl, part);
  return column != 0 ? 0 : Listed(DefaultAclOf(object.kind, OwnerOf(object)), part);
}

Privileges Rights::On(const Securable& object) const {
  const Privileges all = AllPrivileges(object.kind);
  if (superuser()) return all;
  if (object.kind == AclKind::kSchema && view_.IsOwnTemporarySchema(object.oid)) {
    return Has(database_, kTemporary) ? all : kUsage;
  }
  Privileges held = Listed(object, 0, &AclItem::privileges);
  const bool reads = HasPrivilegesOf(kReadAllDataRole), writes = HasPrivilegesOf(kWriteAllDataRole);
  if (object.kind == AclKind::kSchema && (reads || writes)) held |= kUsage;
  if (reads) held |= kSelect;
  if (writes && object.oid >= kFirstUserOid) held |= kInsert | kUpdate | kDelete;
  return held & all;
}

Privileges Rights::GrantableOn(const Securable& object) const {
  return Owns(object) ? AllPrivileges(object.kind) : Listed(object, 0, &AclItem::grantable);
}

Privileges Rights::OnColumn(const Relation& relation, FieldId column) const {
  return On(relation) | Listed(relation, column, &AclItem::privileges);
}

Privileges Rights::GrantableOnColumn(const Relation& relation, FieldId column) const {
  return GrantableOn(relation) | Listed(relation, column, &AclItem::grantable);
}

bool Rights::HasOnAnyColumn(const Relation& relation, Privileges wanted) const {
  return Has(relation, wanted) || std::ranges::any_of(relation.columns, [&](const Field& column) {
           return (Listed(relation, column.id, &AclItem::privileges) & wanted) != 0;
         });
}

bool Rights::MaySee(const Securable& object) const {
  if (Owns(object) || On(object) != 0) return true;
  const Relation* relation =
      object.kind == AclKind::kTable ? view_.FindRelation(object.oid) : nullptr;
  return relation != nullptr && HasOnAnyColumn(*relation, AllPrivileges(AclKind::kColumn));
}

bool Rights::IsBoundByPolicies(const Relation& table) const {
  if (Is(&Role::bypasses_row_security)) return false;
  const Relation* now = database_.relations.Find(table.oid);
  if (now == nullptr) now = &table;
  return now->row_security && (now->forces_row_security || !Owns(table));
}

bool Rights::ReadsEveryRow(const Relation& relation, FieldId column) const {
  return !IsBoundByPolicies(relation) &&
         (column == 0 ? Has(relation, kSelect) : HasOnColumn(relation, column, kSelect));
}

void Rights::Require(const Securable& object, Privileges wanted) const {
  if (!Has(object, wanted)) throw PermissionDenied(object);
}

void Rights::RequireOwner(const Securable& object) const {
  if (Owns(object)) return;
  throw SqlError(SqlState::kInsufficientPrivilege, "must be owner of {} {}", object.noun,
                 object.name);
}

void Rights::RequireMemberOf(const Role& role) const {
  if (IsMemberOf(role.oid)) return;
  throw SqlError(SqlState::kInsufficientPrivilege, "must be member of role \"{}\"", role.name);
}

void Rights::RequireSuperuser(std::string_view action) const {
  if (superuser()) return;
  throw SqlError(SqlState::kInsufficientPrivilege, "must be superuser to {}", action);
}

void Rights::RequirePrivilegesOf(Oid role, std::string_view action) const {
  if (HasPrivilegesOf(role)) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 "must be superuser or have privileges of the {} role to {}",
                 catalog_.roles.Find(role)->name, action);
}

}  // namespace threescore
