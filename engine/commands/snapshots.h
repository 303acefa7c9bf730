// pg_export_snapshot() and SET TRANSACTION SNAPSHOT, by which several sessions, such as those of a
// parallel dump, see one version of the warehouse.
#pragma once

#include <string>

#include "engine/commands/session_context.h"

namespace threescore::commands {

void ImportSnapshot(const std::string& identifier, SessionContext& session);

}  // namespace threescore::commands
