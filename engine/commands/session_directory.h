#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>

#include "engine/base/cancellation.h"
#include "engine/catalog/catalog.h"

namespace threescore {

// The open sessions of a warehouse, and the ways to interrupt them. Thread safe.
class SessionDirectory {
  using Clock = std::chrono::steady_clock;

 public:
  // A session's entry, for as long as it lives.
  class Member {
   public:
    Member(SessionDirectory& directory, Oid database);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    int32_t id() const { return id_; }
    const Cancellation& cancellation() const { return cancellation_; }

    // Cancel() has effect only while the session is busy, and ends with that.
    void SetBusy(bool busy);
    void Cancel();
    // Cancels the session unless StopTimer() comes within `limit`. Does nothing if that is 0 or the
    // timer runs already.
    void StartTimer(std::chrono::milliseconds limit);
    void StopTimer();
    // Whether it is the timer that has cancelled the session.
    bool timed_out() const;

   private:
    friend class SessionDirectory;
    void Terminate();
    void TimeOut();

    SessionDirectory& directory_;
    const Oid database_;
    int32_t id_ = 0;
    bool timing_ = false;                                    // Only for the session's own thread.
    Clock::time_point deadline_ = Clock::time_point::max();  // Guarded by the directory's mutex.
    mutable std::mutex mutex_;
    bool busy_ = false, timed_out_ = false;
    Cancellation cancellation_;
  };

  // Calls `drop` while no session uses the database or can connect. With `force` its sessions are
  // terminated; otherwise they get a few seconds to close, and then this throws 55006.
  void WithoutSessions(const Database& database, bool force, const Cancellation& cancellation,
                       const std::function<void()>& drop);

  // Also those that connect later.
  void TerminateAll();

 private:
  void WatchDeadlines(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable left_;
  std::map<int32_t, Member*> members_;
  int32_t last_id_ = 0;
  bool shut_down_ = false;
  std::condition_variable_any alarm_moved_;
  Clock::time_point alarm_ = Clock::time_point::max();  // No deadline is earlier.
  std::jthread watcher_{[this](const std::stop_token& stop) { WatchDeadlines(stop); }};
};

}  // namespace threescore
