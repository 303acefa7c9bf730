// What one session's user may know of other sessions, and do to them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/commands/activity.h"
#include "engine/types/value.h"

namespace threescore {

class SessionContext;

// All sessions, in the order of their pids. Those of other users are `hidden` unless the viewer may
// read all statistics. No query shows a password.
std::vector<SessionActivity> VisibleSessions(const SessionContext& viewer);

// False if there is no such session. Throws 42501 if the actor may not interrupt it.
bool InterruptSession(const SessionContext& actor, int32_t pid, Interruption how);

// NULL if it is not over IP.
Value InetOf(const SocketEnd& end);

}  // namespace threescore
