#pragma once

#include <string>

#include "engine/catalog/catalog.h"

namespace threescore::commands {

// What keeps a role from being dropped, a line each: "owner of table sales". Empty if nothing does.
std::string DescribeRoleUses(Oid role, const CatalogView& catalog);

}  // namespace threescore::commands
