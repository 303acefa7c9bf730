#include "engine/catalog/role.h"

namespace threescore {

std::vector<Role> PredefinedRoles() {
  return {{.oid = kMonitorRole,
           .name = "pg_monitor",
           .memberships = {{kReadAllSettingsRole, kFirstRoleOid},
                           {kReadAllStatsRole, kFirstRoleOid},
                           {kStatScanTablesRole, kFirstRoleOid}}},
          {kReadAllSettingsRole, "pg_read_all_settings"},
          {kReadAllStatsRole, "pg_read_all_stats"},
          {kStatScanTablesRole, "pg_stat_scan_tables"},
          {kSignalBackendRole, "pg_signal_backend"},
          {kCheckpointRole, "pg_checkpoint"},
          {kReadServerFilesRole, "pg_read_server_files"},
          {kWriteServerFilesRole, "pg_write_server_files"},
          {kExecuteServerProgramRole, "pg_execute_server_program"},
          {kDatabaseOwnerRole, "pg_database_owner"},
          {kReadAllDataRole, "pg_read_all_data"},
          {kWriteAllDataRole, "pg_write_all_data"}};
}

}  // namespace threescore
