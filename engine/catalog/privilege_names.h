// Privileges as SQL and the catalogs write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/catalog/catalog.h"

namespace threescore {

// Of a word such as "select" or "TEMP".
std::optional<Privileges> PrivilegeNamed(std::string_view name);
// In capitals. Requires one privilege.
std::string_view NameOfPrivilege(Privileges privilege);

// Calls visit(privilege) for each of a set.
void ForEachPrivilege(Privileges privileges, const auto& visit) {
  for (Privileges bit = 1; bit <= privilege::kConnect; bit <<= 1) {
    if ((privileges & bit) != 0) visit(bit);
  }
}

// As an aclitem holds it: alice=r*w/bob. A role that does not exist is its number.
std::string AclItemText(const AclItem& item, const Catalog& catalog);
// Throws 22P02, or 42704 for a role that does not exist.
AclItem ParseAclItem(std::string_view text, const Catalog& catalog);

}  // namespace threescore
