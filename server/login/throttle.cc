#include "server/login/throttle.h"

#include <algorithm>
#include <tuple>

namespace threescore::server {
namespace {

// No role's name is longer, and a client may send 10,000.
constexpr size_t kMaxUserBytes = 64;

}  // namespace

bool LoginThrottle::Judge(std::string_view origin, std::string_view user, bool right,
                          const std::function<void(std::chrono::milliseconds)>& wait,
                          Clock::time_point now) {
  Key key(origin, user.substr(0, kMaxUserBytes));
  std::unique_lock lock(mutex_);
  auto found = records_.find(key);
  if (found == records_.end()) {
    if (right) return true;
    MakeRoom();
    found = records_.emplace(std::move(key), Record{}).first;
  }
  Record& record = found->second;
  if (record.waiting >= kMaxWaiting) return false;
  if (record.last_failure + kMemory < now) record.delay = {};
  if (!right) {
    record.delay = std::clamp(record.delay * 2, kFirstDelay, kLongestDelay);
    record.last_failure = now;
  }
  if (const std::chrono::milliseconds delay = record.delay; delay.count() > 0) {
    ++record.waiting;  // It keeps the record in place.
    lock.unlock();
    wait(delay);
    lock.lock();
    --record.waiting;
  }
  if (right && record.last_failure <= now) record.delay = {};
  if (record.delay.count() == 0 && record.waiting == 0) records_.erase(found);
  return true;
}

void LoginThrottle::MakeRoom() {
  if (records_.size() < kMaxRecords) return;
  const auto oldest = std::ranges::min_element(records_, {}, [](const auto& entry) {
    return std::tie(entry.second.waiting, entry.second.last_failure);
  });
  if (oldest->second.waiting == 0) records_.erase(oldest);
}

}  // namespace threescore::server
