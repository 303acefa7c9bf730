#include "engine/commands/restore_points.h"

#include <algorithm>
#include <condition_variable>

#include "engine/commands/captures.h"
#include "engine/types/calendar.h"
#include "engine/types/time_zone.h"
#include "engine/types/utf8.h"

namespace threescore::commands {
namespace {

using Kind = RestorePoint::Kind;

// The longest that a database with no scheduled point waits for one. It is not taken at once,
// because a new database is about to be loaded.
constexpr int64_t kFirstWaitMicros = 10 * kMicrosPerMinute;
constexpr std::chrono::seconds kShortestSleep{1}, kLongestSleep{10}, kSleepAfterError{60};

int64_t Micros(RestorePolicy::Seconds seconds) { return seconds.count() * kMicrosPerSecond; }

// Such as sales_20310102_080000, in UTC. It has room for a number within the length of a name.
std::string AutomaticName(const Catalog& catalog, std::string_view database, int64_t time) {
  constexpr size_t kMaxPrefixBytes = 40;
  const CivilDay day = CivilFromDate(DateOf(time));
  const int64_t seconds = TimeOf(time) / kMicrosPerSecond;
  const std::string stem =
      fmt::format("{}_{:04}{:02}{:02}_{:02}{:02}{:02}", ClipToBytes(database, kMaxPrefixBytes),
                  day.year, day.month, day.day, seconds / 3600, seconds / 60 % 60, seconds % 60);
  std::string name = stem;
  for (int number = 2; catalog.restore_points.Find(name) != nullptr; ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  return name;
}

bool IsWorthKeeping(const Database& database) {
  bool found = false;
  database.relations.ForEach([&](const Relation& relation) {
    found = found || (relation.oid >= kFirstUserOid &&
                      !database.schemas.Find(relation.schema)->is_temporary());
  });
  return found;
}

}  // namespace

change::CreateRestorePoint NewRestorePoint(CatalogStore& store, Oid database, Kind kind,
                                           int64_t time, std::string name) {
  const Capture capture(store, database);
  const Database& source = *capture.catalog->databases.Find(database);
  auto point = std::make_shared<RestorePoint>(RestorePoint{
      .oid = store.NewOid(),
      .name = name.empty() ? AutomaticName(*capture.catalog, source.name, time) : std::move(name),
      .kind = kind,
      .time = time,
      .source = database,
      .source_name = source.name,
      .owner = source.owner,
      .tables = capture.tables,
      .rows = capture.rows});
  for (const auto& file : capture.files) point->files.push_back(store.files().Adopt(*file));
  return {std::move(point), std::make_shared<std::string>(capture.copy->Image())};
}

const std::shared_ptr<const RestorePoint>& GetRestorePoint(const Catalog& catalog,
                                                           const std::string& name) {
  if (const auto* point = catalog.restore_points.Find(name)) return *point;
  throw SqlError(SqlState::kUndefinedObject, "restore point \"{}\" does not exist", name)
      .Hint("sys.restore_points lists those that do.");
}

std::optional<int64_t> ExpiryOf(const RestorePoint& point, const RestorePolicy& policy) {
  if (point.kind == Kind::kNamed || policy.retention.count() == 0) return std::nullopt;
  return point.time + Micros(policy.retention);
}

std::optional<change::CreateRestorePoint> FinalRestorePoint(CatalogStore& store, Oid database) {
  const std::shared_ptr<const Catalog> catalog = store.Snapshot();
  const Database* found = catalog->databases.Find(database);
  if (store.restore_policy.load().interval.count() == 0 || !found || !IsWorthKeeping(*found)) {
    return std::nullopt;
  }
  return NewRestorePoint(store, database, Kind::kFinal, CurrentInstant());
}

void RestoreSchedule::Run(int64_t now) {
  const RestorePolicy policy = store_.restore_policy.load();
  std::vector<Change> expired;
  std::vector<Oid> due;
  {
    const std::shared_ptr<const Catalog> catalog = store_.Snapshot();
    std::map<Oid, int64_t> latest;
    catalog->restore_points.ForEach([&](const std::shared_ptr<const RestorePoint>& point) {
      if (ExpiryOf(*point, policy).value_or(INT64_MAX) <= now) {
        expired.emplace_back(change::DropRestorePoint{point});
      }
      // One from the future, of a clock that was wrong, must not hold the schedule up.
      if (point->kind != Kind::kScheduled || point->time > now) return;
      latest[point->source] = std::max(latest[point->source], point->time);
    });
    std::erase_if(first_seen_,
                  [&](const auto& seen) { return catalog->databases.Find(seen.first) == nullptr; });
    const int64_t interval = Micros(policy.interval);
    catalog->databases.ForEach([&](const Database& database) {
      const auto last = latest.find(database.oid);
      if (interval == 0 || (last != latest.end() && now < last->second + interval)) return;
      if (!IsWorthKeeping(database)) return;
      const int64_t since = first_seen_.try_emplace(database.oid, now).first->second;
      if (last != latest.end() || now >= since + std::min(interval, kFirstWaitMicros)) {
        due.push_back(database.oid);
      }
    });
  }
  if (!expired.empty()) {
    store_.Commit(std::exchange(expired, {}));
    store_.files().Collect();
  }
  for (const Oid database : due) {
    try {
      const Change change = NewRestorePoint(store_, database, Kind::kScheduled, now);
      store_.Commit({&change, 1});
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kInvalidCatalogName) throw;
    }
  }
}

std::jthread StartRestoreSchedule(CatalogStore& store,
                                  std::function<void(std::string_view)> on_error) {
  return std::jthread([&store, on_error = std::move(on_error)](const std::stop_token& stop) {
    RestoreSchedule schedule(store);
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    for (std::chrono::seconds sleep = kShortestSleep;
         !stopped.wait_for(lock, stop, sleep, [&] { return stop.stop_requested(); });) {
      try {
        schedule.Run(CurrentInstant());
        const RestorePolicy policy = store.restore_policy.load();
        const std::chrono::seconds pace =
            policy.interval.count() > 0 ? policy.interval : policy.retention;
        sleep = std::clamp(pace / 10, kShortestSleep, kLongestSleep);
      } catch (const std::exception& error) {
        on_error(fmt::format("could not keep the schedule of restore points: {}", error.what()));
        sleep = kSleepAfterError;
      }
    }
  });
}

}  // namespace threescore::commands
