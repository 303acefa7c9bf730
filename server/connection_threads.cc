#include "server/connection_threads.h"

#include <utility>

#include "engine/base/idle_threads.h"

namespace threescore::server {

ConnectionThreads::~ConnectionThreads() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  needed_.notify_all();
  ended_.wait(lock, [this] { return threads_.empty(); });
}

void ConnectionThreads::Start(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    if (unfinished_ == threads_.size()) {
      Threads one(1);
      one.front() = std::jthread([this, self = one.begin()] { Work(self); });
      threads_.splice(threads_.end(), one);
    }
    waiting_.push_back(std::move(job));
    ++unfinished_;
  }
  needed_.notify_one();
}

void ConnectionThreads::Work(Threads::iterator self) {
  const auto is_needed = [this] { return closing_ || !waiting_.empty(); };
  std::unique_lock lock(mutex_);
  while (true) {
    if (!needed_.wait_for(lock, kThreadIdleTime, is_needed)) {
      if (threads_.size() > unfinished_ + 1) break;
      WaitIdly(needed_, lock, is_needed);
    }
    if (waiting_.empty()) break;
    std::function<void()> job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --unfinished_;
  }
  const std::jthread previous = std::exchange(last_ended_, std::move(*self));
  threads_.erase(self);
  ended_.notify_one();
  lock.unlock();
}

}  // namespace threescore::server
