// Applies the changes to roles, owners and privileges. Each throws as ApplyChange() does.
#pragma once

#include <span>

#include "engine/catalog/change.h"

namespace threescore {

void ApplyAccessChange(const change::CreateRole& change, Catalog& catalog);
void ApplyAccessChange(const change::AlterRole& change, Catalog& catalog);
void ApplyAccessChange(const change::DropRole& change, Catalog& catalog);
void ApplyAccessChange(const change::SetRoleSettings& change, Catalog& catalog);
void ApplyAccessChange(const change::AlterDatabase& change, Catalog& catalog);
void ApplyAccessChange(const change::SetSchemaOwner& change, Database& database);
void ApplyAccessChange(const change::SetAcl& change, Database& database);
void ApplyAccessChange(const change::SetDefaultAcl& change, Database& database);

// What goes when a database or a schema is dropped.
void ForgetRoleSettings(Oid database, Catalog& catalog);
void ForgetDefaultAcls(Oid schema, Database& database);

// What the default privileges give to the object that `change` has created in `catalog`, if it has.
std::optional<change::SetAcl> InitialPrivileges(const Change& change, const Catalog& catalog);

// As owners, grantees or otherwise. One may come several times.
std::vector<Oid> RolesNamedBy(const Change& change);
// Throws 40001 if the changes name a role that others have dropped from `latest`.
void RequireNamedRoles(std::span<const Change> changes, const Catalog& latest);

}  // namespace threescore
