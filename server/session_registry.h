#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "protocol/backend.h"

namespace threescore {
class Session;
}

namespace threescore::server {

// The open sessions: it bounds their number, and finds the one that a CancelRequest means. Thread
// safe.
class SessionRegistry {
 public:
  // Keeps a session listed while it lives.
  class Entry {
   public:
    // Throws 53300 if `capacity` sessions are listed already.
    Entry(SessionRegistry& registry, Session& session, size_t capacity);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    protocol::CancelKey key() const { return key_; }

   private:
    friend class SessionRegistry;
    SessionRegistry& registry_;
    Session& session_;
    protocol::CancelKey key_;
  };

  void Cancel(protocol::CancelKey key);

 private:
  std::mutex mutex_;
  std::unordered_map<int32_t, Entry*> entries_;  // By session id.
};

}  // namespace threescore::server
