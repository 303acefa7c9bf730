#pragma once

#include <atomic>
#include <cstdint>

#include "engine/session/warehouse.h"
#include "server/counters.h"

namespace threescore::server {

// Counts the statements that end, and logs the slow ones. Thread safe.
class RequestLog {
 public:
  explicit RequestLog(ServerCounters& counters) : counters_(counters) {}

  // 0 logs none.
  void SetThreshold(int milliseconds) { slow_microseconds_ = int64_t{milliseconds} * 1000; }
  void Note(const FinishedRequest& request);

 private:
  ServerCounters& counters_;
  std::atomic<int64_t> slow_microseconds_ = 0;
};

}  // namespace threescore::server
