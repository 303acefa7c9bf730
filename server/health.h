// Whether the server works, for the watchdog and /healthz, and whether it takes queries, for
// /readyz. It only watches what the server does anyway, so a long query is never a fault. Thread
// safe.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string_view>

namespace threescore::server {

class Health {
 public:
  using Clock = std::chrono::steady_clock;

  // The threads without which no query can start. Each says regularly that it still goes round.
  enum class Part : uint8_t {
    kListener,  // Accepts clients, enforces their deadlines and takes the signals.
    kPool,      // Watches the compute nodes and carries their messages.
  };
  enum class Phase : uint8_t { kStarting, kServing, kStopping };

  // Lives while the engine opens a session, which takes the locks that all sessions share and waits
  // for no client.
  class SessionOpening {
   public:
    explicit SessionOpening(Health& health, Clock::time_point now = Clock::now());
    SessionOpening(const SessionOpening&) = delete;
    SessionOpening& operator=(const SessionOpening&) = delete;
    ~SessionOpening();

   private:
    Health& health_;
    std::list<Clock::time_point>::iterator start_;
  };

  // Far beyond what a busy machine delays a thread by.
  static constexpr std::chrono::seconds kStallTime{15};

  // A part counts from its first beat.
  void Beat(Part part, Clock::time_point now = Clock::now());
  // Nullopt if all is well.
  std::optional<std::string_view> Fault(Clock::time_point now = Clock::now()) const;

  std::atomic<Phase> phase = Phase::kStarting;

 private:
  mutable std::mutex mutex_;
  Clock::time_point listener_beat_ = Clock::time_point::max();
  Clock::time_point pool_beat_ = Clock::time_point::max();
  std::list<Clock::time_point> openings_;  // The oldest first.
};

}  // namespace threescore::server
