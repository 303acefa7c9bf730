// Who a session is: whether it may start, its first settings, and which it may change.
#pragma once

#include "engine/catalog/rights.h"
#include "engine/commands/session_context.h"

namespace threescore::commands {

// Throws 28000 unless the role exists and may log in.
const Role& GetLoginRole(const std::string& name, const Catalog& catalog);
// For a session that has just joined the directory. Throws 42501, 53300 or 55000.
void RequireAdmission(SessionContext& session);

// Adds what ALTER ROLE and ALTER DATABASE have set to a Settings' two lists. The client's own,
// which `startup` holds, still win. One that no longer applies is left out, and given to `warn`.
void AddRoleSettings(const Role& role, const CatalogView& catalog, NamedValues& startup,
                     NamedValues& unchecked, const NoticeHandler& warn);

// A Settings::Guard for the session.
void GuardSetting(SessionContext& session, const SettingDefinition& setting, SettingValues& next);

// True also for a user's own setting, which any session may still SET for itself.
bool NeedsSuperuser(std::string_view setting);
// Throws 42501.
void RequireMaySetParameter(std::string_view setting, const Rights& rights);

}  // namespace threescore::commands
