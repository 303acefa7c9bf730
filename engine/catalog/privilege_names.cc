#include "engine/catalog/privilege_names.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "engine/catalog/rights.h"
#include "engine/types/acl_item.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

// By bit.
constexpr std::string_view kNames[] = {"INSERT",   "SELECT",     "UPDATE",    "DELETE",
                                       "TRUNCATE", "REFERENCES", "TRIGGER",   "EXECUTE",
                                       "USAGE",    "CREATE",     "TEMPORARY", "CONNECT"};

std::string NameOf(Oid oid, const Catalog& catalog) {
  const Role* role = catalog.roles.Find(oid);
  return role != nullptr ? role->name : std::to_string(oid);
}

Oid OidOf(const std::string& name, const Catalog& catalog) {
  Oid number = 0;
  const char* const end = name.data() + name.size();
  const bool is_number = std::from_chars(name.data(), end, number).ptr == end;
  return is_number && catalog.roles.Find(name) == nullptr ? number : GetRole(name, catalog).oid;
}

}  // namespace

std::optional<Privileges> PrivilegeNamed(std::string_view name) {
  const std::string word = LowerAscii(name);
  if (word == "temp") return privilege::kTemporary;
  if (word == "rule") return 0;  // Obsolete, but still accepted.
  const auto* found =
      std::ranges::find(kNames, word, [](std::string_view each) { return LowerAscii(each); });
  return found != std::end(kNames) ? std::optional<Privileges>(1 << (found - kNames))
                                   : std::nullopt;
}

std::string_view NameOfPrivilege(Privileges privilege) {
  return kNames[std::countr_zero(privilege)];
}

std::string AclItemText(const AclItem& item, const Catalog& catalog) {
  return AclItemParts{item.grantee == kPublicRole ? "" : NameOf(item.grantee, catalog),
                      NameOf(item.grantor, catalog), item.privileges, item.grantable}
      .ToString();
}

AclItem ParseAclItem(std::string_view text, const Catalog& catalog) {
  const auto [grantee, grantor, privileges, grantable] = AclItemParts::Parse(text);
  return {OidOf(grantee, catalog), OidOf(grantor, catalog), privileges, grantable};
}

}  // namespace threescore
