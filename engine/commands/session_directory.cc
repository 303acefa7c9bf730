#include "engine/commands/session_directory.h"

#include <algorithm>
#include <chrono>

namespace threescore {
namespace {

// A client's close may reach us after its next connection's DROP DATABASE.
constexpr std::chrono::seconds kWaitForClose{5};
constexpr std::chrono::milliseconds kPollInterval{20};

}  // namespace

SessionDirectory::Member::Member(SessionDirectory& directory, Oid database)
    : directory_(directory), database_(database) {
  const std::lock_guard lock(directory.mutex_);
  do {
    id_ = directory.last_id_ = directory.last_id_ % INT32_MAX + 1;
  } while (!directory.members_.emplace(id_, this).second);
  if (directory.shut_down_) Terminate();
}

SessionDirectory::Member::~Member() {
  const std::lock_guard lock(directory_.mutex_);
  directory_.members_.erase(id_);
  directory_.left_.notify_all();
}

void SessionDirectory::Member::SetBusy(bool busy) {
  const std::lock_guard lock(mutex_);
  busy_ = busy;
  if (!busy) cancellation_.Reset();
}

void SessionDirectory::Member::Cancel() {
  const std::lock_guard lock(mutex_);
  if (busy_ && !cancellation_.cancelled()) cancellation_.Cancel();
}

void SessionDirectory::Member::Terminate() {
  const std::lock_guard lock(mutex_);
  cancellation_.Cancel(Cancellation::Reason::kShutdown);
}

void SessionDirectory::WithoutSessions(const Database& database, bool force,
                                       const Cancellation& cancellation,
                                       const std::function<void()>& drop) {
  const auto uses = [&](const auto& entry) { return entry.second->database_ == database.oid; };
  const auto deadline = std::chrono::steady_clock::now() + kWaitForClose;
  std::unique_lock lock(mutex_);
  while (!force) {
    const auto users = std::ranges::count_if(members_, uses);
    if (users == 0) break;
    if (std::chrono::steady_clock::now() > deadline) {
      throw SqlError(SqlState::kObjectInUse, "database \"{}\" is being accessed by other users",
                     database.name)
          .Detail("There {} {} other session{} using the database.", users == 1 ? "is" : "are",
                  users, users == 1 ? "" : "s");
    }
    cancellation.Check();
    left_.wait_for(lock, kPollInterval);
  }
  for (const auto& entry : members_) {
    if (uses(entry)) entry.second->Terminate();
  }
  drop();
}

void SessionDirectory::TerminateAll() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (const auto& [id, member] : members_) member->Terminate();
}

}  // namespace threescore
