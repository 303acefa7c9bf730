#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>

#include "engine/base/cancellation.h"
#include "engine/catalog/catalog.h"

namespace threescore {

// The open sessions of a warehouse, and the ways to interrupt them. Thread safe.
class SessionDirectory {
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

   private:
    friend class SessionDirectory;
    void Terminate();

    SessionDirectory& directory_;
    const Oid database_;
    int32_t id_ = 0;
    std::mutex mutex_;
    bool busy_ = false;
    Cancellation cancellation_;
  };

  // Calls `drop` while no session uses the database or can connect. With `force` its sessions are
  // terminated; otherwise they get a few seconds to close, and then this throws 55006.
  void WithoutSessions(const Database& database, bool force, const Cancellation& cancellation,
                       const std::function<void()>& drop);

  // Also those that connect later.
  void TerminateAll();

 private:
  std::mutex mutex_;
  std::condition_variable left_;
  std::map<int32_t, Member*> members_;
  int32_t last_id_ = 0;
  bool shut_down_ = false;
};

}  // namespace threescore
