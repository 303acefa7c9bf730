// The catalogs of roles.
#include "engine/system/definition.h"

namespace threescore {
namespace {

void FillRoles(const SystemContext& context, SystemRows& rows) {
  rows.SetUsual({{"rolinherit", true},
                 {"rolcanlogin", true},
                 {"rolconnlimit", -1},
                 {"rolpassword", "********"}});
  context.catalog.catalog().roles.ForEach([&](const Role& role) {
    rows.Add({{"rolname", role.name},
              {"rolsuper", role.superuser},
              {"rolcreaterole", role.superuser},
              {"rolcreatedb", role.superuser},
              {"rolreplication", role.superuser},
              {"rolbypassrls", role.superuser},
              {"oid", role.oid}});
  });
}

}  // namespace

std::vector<SystemTable> RoleTables() { return {{.name = "pg_roles", .fill = FillRoles}}; }

}  // namespace threescore
