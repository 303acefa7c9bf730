// What the user of a CatalogView may know of other sessions, and do to them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/commands/activity.h"
#include "engine/types/value.h"

namespace threescore {

class CatalogView;
class SessionContext;

// All sessions, in the order of their pids. Those of other users are `hidden` unless the viewer may
// read all statistics. No query shows a password.
std::vector<SessionActivity> VisibleSessions(const SessionContext& viewer,
                                             const CatalogView& catalog);

// False if there is no such session. Throws 42501 if the actor may not interrupt it.
bool InterruptSession(const SessionContext& actor, const CatalogView& catalog, int32_t pid,
                      Interruption how);
// The same check alone, for a session of `role`.
void RequireMayInterrupt(Oid role, Interruption how, const CatalogView& catalog);

// NULL if it is not over IP.
Value InetOf(const SocketEnd& end);

}  // namespace threescore
