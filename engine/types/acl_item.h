// The text of an aclitem, which is also how one is held:
//
//   grantee=privileges/grantor     alice=r*w/bob     =U/postgres     "a b"=X/postgres
//
// No grantee is PUBLIC. Each privilege is a letter, with a star if it may be granted on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

struct AclItemParts {
  // Throws 22P02.
  static AclItemParts Parse(std::string_view text);
  std::string ToString() const;

  std::string grantee, grantor;
  uint16_t privileges = 0, grantable = 0;  // A bit for each of "arwdDxtXUCTcsA".
};

}  // namespace threescore
