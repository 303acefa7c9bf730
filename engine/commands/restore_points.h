// Takes and finds restore points, and keeps those of the schedule.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "engine/catalog/catalog_store.h"
#include "engine/catalog/restore_point.h"

namespace threescore::commands {

// Captures the database, and gives the change that keeps that. With no `name`, it gets one of the
// database's name and the time.
change::CreateRestorePoint NewRestorePoint(CatalogStore& store, Oid database,
                                           RestorePoint::Kind kind, int64_t time,
                                           std::string name = "");

// Throws 42704.
const std::shared_ptr<const RestorePoint>& GetRestorePoint(const Catalog& catalog,
                                                           const std::string& name);

// When the schedule drops it; or nullopt for never.
std::optional<int64_t> ExpiryOf(const RestorePoint& point, const RestorePolicy& policy);

// For a database that is about to be dropped. Nullopt if there is no schedule, or it is empty.
std::optional<change::CreateRestorePoint> FinalRestorePoint(CatalogStore& store, Oid database);

// Follows the store's RestorePolicy. Not thread safe.
class RestoreSchedule {
 public:
  explicit RestoreSchedule(CatalogStore& store) : store_(store) {}

  // Drops the points that have expired by `now`, and takes those that are due.
  void Run(int64_t now);

 private:
  CatalogStore& store_;
  std::map<Oid, int64_t> first_seen_;  // Of the databases that are not empty.
};

// Runs a schedule until it is stopped. `on_error` gets a line for the log.
std::jthread StartRestoreSchedule(CatalogStore& store,
                                  std::function<void(std::string_view)> on_error);

}  // namespace threescore::commands
