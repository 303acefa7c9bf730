#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace threescore::server {

// Gives each job a thread at once, for as long as it blocks. Threads are reused and last as long as
// the pool, so that connecting is quick.
class ConnectionThreads {
 public:
  // Waits for every job.
  ~ConnectionThreads();

  // `job` must not throw. Throws if a new thread is needed and the system refuses it.
  void Start(std::function<void()> job);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  size_t unfinished_ = 0;  // Waiting or running.
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace threescore::server
