#include "engine/commands/session_directory.h"

#include <algorithm>
#include <utility>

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

void SessionDirectory::Member::StartTimer(std::chrono::milliseconds limit) {
  if (limit.count() == 0 || std::exchange(timing_, true)) return;
  const std::lock_guard lock(directory_.mutex_);
  deadline_ = Clock::now() + limit;
  if (deadline_ >= directory_.alarm_) return;
  directory_.alarm_ = deadline_;
  directory_.alarm_moved_.notify_one();
}

void SessionDirectory::Member::StopTimer() {
  if (!std::exchange(timing_, false)) return;
  const std::lock_guard directory_lock(directory_.mutex_);
  deadline_ = Clock::time_point::max();
  const std::lock_guard lock(mutex_);
  if (std::exchange(timed_out_, false)) cancellation_.Reset();
}

bool SessionDirectory::Member::timed_out() const {
  const std::lock_guard lock(mutex_);
  return timed_out_;
}

void SessionDirectory::Member::TimeOut() {
  deadline_ = Clock::time_point::max();
  const std::lock_guard lock(mutex_);
  if (cancellation_.cancelled()) return;
  timed_out_ = true;
  cancellation_.Cancel();
}

void SessionDirectory::Member::Terminate() {
  const std::lock_guard lock(mutex_);
  cancellation_.Cancel(Cancellation::Reason::kShutdown);
}

void SessionDirectory::WithoutSessions(const Database& database, bool force,
                                       const Cancellation& cancellation,
                                       const std::function<void()>& drop) {
  const auto uses = [&](const auto& entry) { return entry.second->database_ == database.oid; };
  const auto deadline = Clock::now() + kWaitForClose;
  std::unique_lock lock(mutex_);
  while (!force) {
    const auto users = std::ranges::count_if(members_, uses);
    if (users == 0) break;
    if (Clock::now() > deadline) {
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

void SessionDirectory::WatchDeadlines(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Clock::time_point now = Clock::now();
    Clock::time_point next = Clock::time_point::max();
    for (const auto& [id, member] : members_) {
      if (member->deadline_ <= now) member->TimeOut();
      next = std::min(next, member->deadline_);
    }
    alarm_ = next;
    alarm_moved_.wait_until(lock, stop, next, [&] { return alarm_ != next; });
  }
}

void SessionDirectory::TerminateAll() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (const auto& [id, member] : members_) member->Terminate();
}

}  // namespace threescore
