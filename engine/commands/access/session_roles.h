// Who a session is: what SET ROLE and SET SESSION AUTHORIZATION may do.
#pragma once

#include "engine/commands/session_context.h"

namespace threescore::commands {

// A Settings::Guard for the session.
void GuardSetting(SessionContext& session, const SettingDefinition& setting, SettingValues& next);

}  // namespace threescore::commands
