#include "engine/commands/session_access.h"

#include "engine/catalog/rights.h"
#include "engine/commands/session_context.h"
#include "engine/parser/secrets.h"

namespace threescore {

std::vector<SessionActivity> VisibleSessions(const SessionContext& viewer,
                                             const CatalogView& catalog) {
  const Rights rights(catalog);
  std::vector<SessionActivity> sessions = viewer.directory.Sessions();
  for (SessionActivity& session : sessions) {
    if (rights.HasPrivilegesOf(kReadAllStatsRole) || rights.HasPrivilegesOf(session.role)) {
      session.query = HideSecrets(session.query);
    } else {
      session = {session.pid, session.role, session.database, session.application, /*hidden=*/true};
    }
  }
  return sessions;
}

bool InterruptSession(const SessionContext& actor, const CatalogView& catalog, int32_t pid,
                      Interruption how) {
  return actor.directory.Interrupt(pid, how,
                                   [&](Oid role) { RequireMayInterrupt(role, how, catalog); });
}

void RequireMayInterrupt(Oid role, Interruption how, const CatalogView& catalog) {
  const Rights rights(catalog);
  const bool cancels = how == Interruption::kCancel;
  if (Rights(catalog, role).superuser()) {
    if (rights.superuser()) return;
    throw SqlError(SqlState::kInsufficientPrivilege, "must be a superuser to {}",
                   cancels ? "cancel superuser query" : "terminate superuser process");
  }
  if (rights.HasPrivilegesOf(role) || rights.HasPrivilegesOf(kSignalBackendRole)) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 "must be a member of the role whose {} or member of pg_signal_backend",
                 cancels ? "query is being canceled" : "process is being terminated");
}

Value InetOf(const SocketEnd& end) {
  if (end.address.empty()) return {};
  return ParseText(TypeId::kInet, end.address.substr(0, end.address.find('%')), {});  // No zone.
}

}  // namespace threescore
