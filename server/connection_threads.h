#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace threescore::server {

// Gives each job a thread at once, for as long as it blocks. Threads are reused, so that
// connecting is quick; but of those that have been idle for a second, all but one end.
class ConnectionThreads {
 public:
  // Waits for every job.
  ~ConnectionThreads();

  // `job` must not throw. Throws if a new thread is needed and the system refuses it.
  void Start(std::function<void()> job);

 private:
  using Threads = std::list<std::jthread>;

  void Work(Threads::iterator self);

  std::mutex mutex_;
  std::condition_variable needed_, ended_;
  std::deque<std::function<void()>> waiting_;
  size_t unfinished_ = 0;  // Waiting or running.
  bool closing_ = false;
  Threads threads_;
  std::jthread last_ended_;  // The next one to end joins it.
};

}  // namespace threescore::server
