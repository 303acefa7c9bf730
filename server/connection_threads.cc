#include "server/connection_threads.h"

#include <utility>

#include "engine/base/idle_threads.h"

namespace threescore::server {

ConnectionThreads::~ConnectionThreads() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

void ConnectionThreads::Start(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    if (unfinished_ == threads_.size()) threads_.emplace_back([this] { Work(); });
    waiting_.push_back(std::move(job));
    ++unfinished_;
  }
  changed_.notify_one();
}

void ConnectionThreads::Work() {
  const auto needed = [this] { return closing_ || !waiting_.empty(); };
  std::unique_lock lock(mutex_);
  while (true) {
    WaitIdly(changed_, lock, needed);
    if (waiting_.empty()) return;
    std::function<void()> job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --unfinished_;
  }
}

}  // namespace threescore::server
