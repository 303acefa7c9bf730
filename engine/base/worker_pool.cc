#include "engine/base/worker_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/base/idle_threads.h"

namespace threescore {
namespace {

using Clock = std::chrono::steady_clock;

// Waking a sleeping thread costs about this long, and the gaps between a query's pipelines are
// mostly shorter, so an idle thread first watches for that long.
constexpr auto kSpinTime = std::chrono::microseconds(100);
constexpr auto kPollTime = std::chrono::milliseconds(10);

}  // namespace

struct WorkerPool::State {
  struct Job {
    JobGroup* group;
    std::function<void()> run;
  };
  using Lock = std::unique_lock<std::mutex>;

  void Enqueue(JobGroup& group, std::function<void()> run, bool wake) {
    const Lock lock(mutex);
    queue.push_back({&group, std::move(run)});
    ++group.unfinished_;
    if (!wake) return;
    Announce(group);
    // A thread that is still watching will take the job; another would only compete for its core.
    if (group.owner_waiting_) {
      group.owner_waiting_ = false;
    } else if (queue.size() > watching_workers) {
      work_arrived.notify_one();
    }
  }

  void Announce(JobGroup& group) {
    ++group.events_;
    ++changes;
    group.changed_.notify_one();
  }

  void Run(const std::deque<Job>::iterator& position, Lock& lock) {
    Job job = std::move(*position);
    queue.erase(position);
    lock.unlock();
    job.run();
    job.run = nullptr;
    lock.lock();
    --job.group->unfinished_;
    Announce(*job.group);
  }

  // Returns, with the lock held again, once `ready()` or after kSpinTime.
  void Watch(Lock& lock, const auto& ready) {
    const auto deadline = Clock::now() + kSpinTime;
    while (!ready() && Clock::now() < deadline) {
      const size_t seen = changes;
      lock.unlock();
      while (changes == seen && Clock::now() < deadline) std::this_thread::yield();
      lock.lock();
    }
  }

  void Work(size_t index) {
    const auto needed = [this, index] { return stopping || index < threads; };
    const auto ready = [&] { return stopping || !queue.empty() || !needed(); };
    Lock lock(mutex);
    while (true) {
      WaitIdly(resized, lock, needed);
      ++watching_workers;
      Watch(lock, ready);
      --watching_workers;
      WaitIdly(work_arrived, lock, ready);
      if (!needed()) continue;
      if (queue.empty()) return;

      Run(queue.begin(), lock);
    }
  }

  // Runs one of the group's jobs, or else waits a while for an event after the first `seen`.
  void Help(JobGroup& group, size_t seen, Lock& lock) {
    const auto job = std::ranges::find(queue, &group, &Job::group);
    if (job != queue.end()) {
      Run(job, lock);
      return;
    }
    const auto ready = [&] { return group.events_ != seen; };
    group.owner_waiting_ = true;
    Watch(lock, ready);
    group.changed_.wait_for(lock, kPollTime, ready);
    group.owner_waiting_ = false;
  }

  std::mutex mutex;
  std::condition_variable work_arrived, resized;
  std::deque<Job> queue;
  std::atomic<size_t> changes = 0;
  size_t watching_workers = 0;
  std::atomic<size_t> threads = 0;
  bool stopping = false;
  std::vector<std::thread> workers;
};

WorkerPool::WorkerPool(size_t threads) : state_(std::make_unique<State>()) { Resize(threads); }

WorkerPool::~WorkerPool() {
  {
    const State::Lock lock(state_->mutex);
    state_->stopping = true;
  }
  state_->work_arrived.notify_all();
  state_->resized.notify_all();

  for (std::thread& worker : state_->workers) worker.join();
}

size_t WorkerPool::threads() const { return state_->threads; }

void WorkerPool::Resize(size_t threads) {
  const State::Lock lock(state_->mutex);
  state_->threads = threads;
  for (size_t i = state_->workers.size(); i < threads; ++i) {
    state_->workers.emplace_back([this, i] { state_->Work(i); });
  }
  state_->work_arrived.notify_all();
  state_->resized.notify_all();
}

JobGroup::JobGroup(WorkerPool& pool) : pool_(*pool.state_) {}

void JobGroup::Drain() {
  WorkerPool::State::Lock lock(pool_.mutex);
  while (unfinished_ > 0) pool_.Help(*this, events_, lock);
}

void JobGroup::Submit(std::function<void()> job) { pool_.Enqueue(*this, std::move(job), true); }

void JobGroup::SubmitQuietly(std::function<void()> job) {
  pool_.Enqueue(*this, std::move(job), false);
}

void JobGroup::HelpUntil(const std::function<bool()>& done) {
  WorkerPool::State::Lock lock(pool_.mutex);
  while (true) {
    const size_t seen = events_;
    lock.unlock();
    const bool finished = done();
    lock.lock();
    if (finished) break;
    pool_.Help(*this, seen, lock);
  }
  // The owner may have been counted on for a job that it now leaves.
  if (!pool_.queue.empty()) pool_.work_arrived.notify_one();
}

void ParallelFor(WorkerPool& pool, size_t count, const std::function<void(size_t)>& body) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    JobGroup group(pool);
    for (size_t i = 1; i < std::min(count, pool.threads()); ++i) group.Submit(work);
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace threescore
