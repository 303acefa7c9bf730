#include "server/connection_threads.h"

#include <utility>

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
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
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
