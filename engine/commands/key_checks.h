#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "engine/storage/table.h"

namespace threescore {

// What a transaction has yet to check of its keys (enforce_keys.h).
struct KeyChecks {
  // What SET CONSTRAINTS has said: whether all are deferred, and which by their oids since.
  struct Modes {
    std::optional<bool> all;
    std::map<Oid, bool> named;
  };
  // The work that is put off for one constraint. It is harmless if its statement is undone.
  struct Deferred {
    Oid table = 0;
    bool new_rows = false;
    std::vector<std::shared_ptr<const TableVersion>> lost_keys;  // Of a foreign key's parent.
  };

  // For each table with new keys, a committed version that they are known not to repeat.
  std::map<Oid, std::shared_ptr<const TableVersion>> unique_against;
  std::map<Oid, Deferred> deferred;  // By the constraint's oid.
  Modes modes;
  std::vector<Modes> saved_modes;  // One per savepoint.
};

}  // namespace threescore
