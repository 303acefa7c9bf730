// Whether the server works, for the watchdog and /healthz, and whether it takes queries, for
// /readyz. Thread safe.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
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

  // Far beyond what a busy machine delays a thread by.
  static constexpr std::chrono::seconds kStallTime{15};

  void Beat(Part part, Clock::time_point now = Clock::now()) {
    (part == Part::kListener ? listener_beat_ : pool_beat_) = now;
  }
  // Nullopt if all is well. A part counts from its first beat.
  std::optional<std::string_view> Fault(Clock::time_point now = Clock::now()) const {
    if (listener_beat_.load() < now - kStallTime) return "the listener has stalled";
    if (pool_beat_.load() < now - kStallTime) return "the pool of compute nodes has stalled";
    return std::nullopt;
  }

  std::atomic<Phase> phase = Phase::kStarting;

 private:
  std::atomic<Clock::time_point> listener_beat_ = Clock::time_point::max();
  std::atomic<Clock::time_point> pool_beat_ = Clock::time_point::max();
};

}  // namespace threescore::server
