#include "engine/commands/access/session_roles.h"

#include "engine/catalog/rights.h"

namespace threescore::commands {

void GuardSetting(SessionContext& session, const SettingDefinition& setting, SettingValues& next) {
  const bool sets_role = setting.name == "role";
  if (!sets_role && setting.name != "session_authorization") return;
  const std::string name = next.changed.find(setting.name)->second;
  if (sets_role && name == "none") return next.TakeRole(next.session_user);

  const CatalogView catalog(session.transaction.OverLatest().changed, session.database, {});
  const Role* role = !sets_role && name == session.login.name
                         ? catalog.catalog().roles.Find(session.login.oid)
                         : catalog.catalog().roles.Find(name);
  if (role == nullptr) {
    throw SqlError(SqlState::kInvalidParameterValue, "role \"{}\" does not exist", name);
  }
  const bool allowed =
      sets_role ? Rights(catalog, next.session_user.oid).IsMemberOf(role->oid)
                : role->oid == session.login.oid || Rights(catalog, session.login.oid).superuser();
  if (!allowed) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied to set {} \"{}\"",
                   sets_role ? "role" : "session authorization", name);
  }
  const SessionRole taken{role->oid, role->name, role->superuser};
  sets_role ? next.TakeRole(taken) : next.TakeSessionUser(taken);
}

}  // namespace threescore::commands
