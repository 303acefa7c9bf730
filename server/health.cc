#include "server/health.h"

namespace threescore::server {

Health::SessionOpening::SessionOpening(Health& health, Clock::time_point now) : health_(health) {
  const std::lock_guard lock(health_.mutex_);
  start_ = health_.openings_.insert(health_.openings_.end(), now);
}

Health::SessionOpening::~SessionOpening() {
  const std::lock_guard lock(health_.mutex_);
  health_.openings_.erase(start_);
}

void Health::Beat(Part part, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  (part == Part::kListener ? listener_beat_ : pool_beat_) = now;
}

std::optional<std::string_view> Health::Fault(Clock::time_point now) const {
  const Clock::time_point too_early = now - kStallTime;
  const std::lock_guard lock(mutex_);
  if (listener_beat_ < too_early) return "the listener has stalled";
  if (pool_beat_ < too_early) return "the pool of compute nodes has stalled";
  if (!openings_.empty() && openings_.front() < too_early) return "opening a session has stalled";
  return std::nullopt;
}

}  // namespace threescore::server
