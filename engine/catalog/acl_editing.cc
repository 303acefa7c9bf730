#include "engine/catalog/acl_editing.h"

#include <algorithm>

#include "engine/catalog/rights.h"

namespace threescore {
namespace {

Acl::iterator FindPair(Acl& acl, const AclItem& wanted) {
  return std::ranges::find_if(acl, [&](const AclItem& item) {
    return item.grantee == wanted.grantee && item.grantor == wanted.grantor;
  });
}

}  // namespace

void AddToAcl(const AclItem& granted, Acl& acl) {
  if (granted.privileges == 0) return;
  const auto item = FindPair(acl, granted);
  if (item == acl.end()) return acl.push_back(granted);
  item->privileges |= granted.privileges;
  item->grantable |= granted.grantable;
}

void SortAcl(Acl& acl) {
  std::ranges::sort(acl, {},
                    [](const AclItem& item) { return std::pair(item.grantee, item.grantor); });
}

Acl WithOwner(const Acl& acl, Oid old_owner, Oid new_owner) {
  Acl changed;
  for (AclItem item : acl) {
    if (item.grantee == old_owner) item.grantee = new_owner;
    if (item.grantor == old_owner) item.grantor = new_owner;
    AddToAcl(item, changed);
  }
  return changed;
}

Privileges AclEditor::GrantOptionsOf(Oid role) const {
  const Rights rights(catalog_, role);
  if (rights.HasPrivilegesOf(owner_)) return UINT16_MAX;
  Privileges options = 0;
  for (const AclItem& item : acl_) {
    if (rights.HasPrivilegesOf(item.grantee)) options |= item.grantable;
  }
  return options;
}

void AclEditor::Grant(const AclItem& granted) {
  if (granted.grantable != 0 && granted.grantee == kPublicRole) {
    throw SqlError(SqlState::kInvalidGrantOperation, "grant options can only be granted to roles");
  }
  if (granted.grantable != 0 && granted.grantor != owner_) {
    AclEditor without = *this;
    for (const AclItem& item : acl_) {
      if (item.grantee == granted.grantee && item.grantable != 0) without.Revoke(item, true);
    }
    if ((granted.grantable & ~without.GrantOptionsOf(granted.grantor)) != 0) {
      throw SqlError(SqlState::kInvalidGrantOperation,
                     "grant options cannot be granted back to your own grantor");
    }
  }
  AddToAcl(granted, acl_);
}

void AclEditor::Revoke(const AclItem& revoked, bool cascade) {
  std::vector<AclItem> pending = {revoked};
  while (!pending.empty()) {
    const AclItem taken = pending.back();
    pending.pop_back();
    const auto item = FindPair(acl_, taken);
    if (item == acl_.end()) continue;
    Privileges lost = item->grantable & (taken.privileges | taken.grantable);
    item->privileges &= ~taken.privileges;
    item->grantable &= ~lost;
    if (item->privileges == 0) acl_.erase(item);
    if (lost != 0) lost &= ~GrantOptionsOf(taken.grantee);
    for (const AclItem& passed : acl_) {
      if (passed.grantor != taken.grantee || (passed.privileges & lost) == 0) continue;
      if (!cascade) {
        throw SqlError(SqlState::kDependentObjectsStillExist, "dependent privileges exist")
            .Hint("Use CASCADE to revoke them too.");
      }
      pending.push_back({passed.grantee, passed.grantor, lost});
    }
  }
}

}  // namespace threescore
