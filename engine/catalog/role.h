// Users and groups, which all databases share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/types/type.h"

namespace threescore {

// PostgreSQL's numbers. The first role is `postgres`.
inline constexpr Oid kFirstRoleOid = 10;
inline constexpr Oid kMonitorRole = 3373, kReadAllSettingsRole = 3374, kReadAllStatsRole = 3375,
                     kStatScanTablesRole = 3377, kSignalBackendRole = 4200, kCheckpointRole = 4544,
                     kReadServerFilesRole = 4569, kWriteServerFilesRole = 4570,
                     kExecuteServerProgramRole = 4571, kDatabaseOwnerRole = 6171,
                     kReadAllDataRole = 6181, kWriteAllDataRole = 6182;

struct Membership {
  Oid role = 0;
  Oid grantor = 0;  // May have been dropped.
  bool admin = false;

  static auto Fields(auto& self) { return std::tie(self.role, self.grantor, self.admin); }
};

struct Role {
  Oid oid = 0;
  std::string name;
  bool superuser = false;
  std::string password_verifier;  // A SCRAM verifier. Empty: there is no password.
  bool can_login = false;
  bool inherits = true;
  bool creates_roles = false, creates_databases = false;
  bool replicates = false, bypasses_row_security = false;
  int32_t connection_limit = -1;
  std::optional<int64_t> valid_until;   // Of the password, as a timestamptz.
  std::vector<Membership> memberships;  // In the roles that were granted to it.
  std::string comment;
  uint64_t alterations = 0;  // Since the server started.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.superuser, self.password_verifier, self.can_login,
                    self.inherits, self.creates_roles, self.creates_databases, self.replicates,
                    self.bypasses_row_security, self.connection_limit, self.valid_until,
                    self.memberships, self.comment);
  }
};

// The settings with which a role's sessions in a database start. Each may be 0 for all.
struct RoleSettings {
  struct Setting {
    bool operator==(const Setting&) const = default;

    std::string name, value;

    static auto Fields(auto& self) { return std::tie(self.name, self.value); }
  };

  Oid database = 0, role = 0;
  std::vector<Setting> settings;

  static auto Fields(auto& self) { return std::tie(self.database, self.role, self.settings); }
};

// pg_monitor and the others, which every warehouse has.
std::vector<Role> PredefinedRoles();

}  // namespace threescore
