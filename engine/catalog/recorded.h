// What PostgreSQL lets a relation say about its storage, statistics and replication. None of it can
// change a result, and none has an effect here. It is kept for the catalog to show and for dumps.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace threescore {

// Parameters are held as reloptions shows them, such as "fillfactor=70".
struct RecordedColumn {
  uint32_t field = 0;
  int32_t statistics = -1;
  char storage = 0, compression = 0;  // As in pg_attribute; 0 for the default.
  std::vector<std::string> parameters;

  static auto Fields(auto& self) {
    return std::tie(self.field, self.statistics, self.storage, self.compression, self.parameters);
  }
};

struct Recorded {
  RecordedColumn Of(uint32_t field) const {
    for (const RecordedColumn& column : columns) {
      if (column.field == field) return column;
    }
    return {field};
  }

  bool unlogged = false;
  char replica_identity = 'd';          // As in pg_class.
  std::vector<std::string> parameters;  // Those of TOAST start with "toast.".
  std::vector<RecordedColumn> columns;  // Only those that say something.

  static auto Fields(auto& self) {
    return std::tie(self.unlogged, self.replica_identity, self.parameters, self.columns);
  }
};

}  // namespace threescore
