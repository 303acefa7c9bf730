#include "engine/commands/access/session_roles.h"

#include <algorithm>

namespace threescore::commands {
namespace {

constexpr std::string_view kSuperuserSettings[] = {"deadlock_timeout", "lc_messages",
                                                   "session_replication_role", "track_requests"};

// The role that SET ROLE names, or else SET SESSION AUTHORIZATION. `asking` is the session user for
// the first, and for the second who logged in.
SessionRole Assume(bool sets_role, const Role* role, const std::string& name, Oid asking,
                   const CatalogView& catalog) {
  if (role == nullptr)
    throw SqlError(SqlState::kInvalidParameterValue, "role \"{}\" does not exist", name);
  const Rights rights(catalog, asking);
  if (sets_role ? !rights.IsMemberOf(role->oid) : role->oid != asking && !rights.superuser()) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied to set {} \"{}\"",
                   sets_role ? "role" : "session authorization", name);
  }
  return {role->oid, role->name, role->superuser};
}

void RequireRoom(const SessionDirectory& directory, int32_t limit, Oid SessionActivity::* part,
                 Oid oid, const std::string& what) {
  if (limit < 0 || std::ranges::count(directory.Sessions(), oid, part) <= limit) return;
  throw SqlError(SqlState::kTooManyConnections, "too many connections for {}", what);
}

}  // namespace

const Role& GetLoginRole(const std::string& name, const Catalog& catalog) {
  const Role* role = catalog.roles.Find(name);
  if (role != nullptr && role->can_login) return *role;
  throw SqlError(SqlState::kInvalidAuthorizationSpecification, "role \"{}\" {}", name,
                 role == nullptr ? "does not exist" : "is not permitted to log in");
}

void RequireAdmission(SessionContext& session) {
  const CatalogView catalog(session.store.Snapshot(), session.database, {});
  const Database& database = catalog.database();
  if (!database.connections.allowed) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "database \"{}\" is not currently accepting connections", database.name);
  }
  const Rights rights(catalog, session.login.oid);
  if (rights.superuser()) return;
  const Role& role = GetLoginRole(session.login.name, catalog.catalog());
  RequireRoom(session.directory, role.connection_limit, &SessionActivity::role, role.oid,
              fmt::format("role \"{}\"", role.name));
  if (!rights.Has(database, privilege::kConnect)) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied for database \"{}\"",
                   database.name)
        .Detail("User does not have CONNECT privilege.");
  }
  RequireRoom(session.directory, database.connections.limit, &SessionActivity::database,
              database.oid, fmt::format("database \"{}\"", database.name));
}

void AddRoleSettings(const Role& role, const CatalogView& catalog, NamedValues& startup,
                     NamedValues& unchecked, const NoticeHandler& warn) {
  const Oid database = catalog.database().oid;
  NamedValues roles;
  // The later ones win.
  for (const auto& key :
       {std::pair<Oid, Oid>(0, 0), {database, 0}, {0, role.oid}, {database, role.oid}}) {
    const RoleSettings* found = catalog.catalog().role_settings.Find(key);
    if (found == nullptr) continue;
    for (const auto& [name, value] : found->settings) {
      try {
        if (name == "role") {
          if (value != "none")
            Assume(/*sets_role=*/true, catalog.catalog().roles.Find(value), value, role.oid,
                   catalog);
          roles.emplace_back(name, value);
        } else if (name != "session_authorization" && !name.starts_with("transaction_")) {
          Settings trial({role.oid, role.name}, [](auto&, auto&) {}, {{name, value}}, unchecked);
          std::erase_if(unchecked, [&](const auto& each) { return each.first == name; });
          unchecked.emplace_back(name, trial.Get(name));
        }
      } catch (const SqlError& error) {
        if (warn) warn("WARNING", error);
      }
    }
  }
  startup.insert(startup.begin(), roles.begin(), roles.end());
}

void GuardSetting(SessionContext& session, const SettingDefinition& setting, SettingValues& next) {
  const bool sets_role = setting.name == "role";
  if (!sets_role && setting.name != "session_authorization" && !NeedsSuperuser(setting.name))
    return;
  const std::string name = next.changed.find(setting.name)->second;
  if (sets_role && name == "none") return next.TakeRole(next.session_user);

  const CatalogView catalog(session.transaction.OverLatest().changed, session.database, {});
  if (NeedsSuperuser(setting.name))
    return RequireMaySetParameter(setting.name, Rights(catalog, next.user.oid));
  const ObjectMap<Role>& roles = catalog.catalog().roles;
  if (sets_role)
    return next.TakeRole(Assume(sets_role, roles.Find(name), name, next.session_user.oid, catalog));
  const Role* role = name == session.login.name ? roles.Find(session.login.oid) : roles.Find(name);
  next.TakeSessionUser(Assume(sets_role, role, name, session.login.oid, catalog));
}

bool NeedsSuperuser(std::string_view setting) {
  return std::ranges::count(kSuperuserSettings, setting) > 0 ||
         setting.find('.') != std::string_view::npos;
}

void RequireMaySetParameter(std::string_view setting, const Rights& rights) {
  if (!NeedsSuperuser(setting) || rights.superuser()) return;
  throw SqlError(SqlState::kInsufficientPrivilege, "permission denied to set parameter \"{}\"",
                 setting);
}

}  // namespace threescore::commands
