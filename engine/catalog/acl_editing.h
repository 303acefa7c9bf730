// What GRANT, REVOKE and a change of owner do to a list of privileges.
#pragma once

#include "engine/catalog/catalog.h"

namespace threescore {

// Merges it into the item with the same grantee and grantor, or appends it.
void AddToAcl(const AclItem& granted, Acl& acl);
// By grantee, and then by grantor.
void SortAcl(Acl& acl);
// The new owner takes the old one's place, as grantee and as grantor.
Acl WithOwner(const Acl& acl, Oid old_owner, Oid new_owner);

// Keeps every privilege traceable to the owner through grant options.
class AclEditor {
 public:
  AclEditor(Acl acl, Oid owner, const CatalogView& catalog)
      : acl_(std::move(acl)), owner_(owner), catalog_(catalog) {}

  // Throws 0LP01 if it would give a grant option to PUBLIC, or back to where it came from.
  void Grant(const AclItem& granted);
  // Also takes what the grantee passed on under the options that it loses; without `cascade`,
  // throws 2BP01 if there is any.
  void Revoke(const AclItem& revoked, bool cascade);

  const Acl& acl() const { return acl_; }

 private:
  Privileges GrantOptionsOf(Oid role) const;

  Acl acl_;
  Oid owner_;
  const CatalogView& catalog_;
};

}  // namespace threescore
