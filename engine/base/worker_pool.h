#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>

namespace threescore {

// The threads that run every statement's work. A job never waits: if it cannot go on, it arranges
// to be submitted again, and returns.
class WorkerPool {
 public:
  explicit WorkerPool(size_t threads);
  // Requires that every JobGroup is gone.
  ~WorkerPool();

  size_t threads() const;
  // Threads beyond the new number finish their job, and then rest.
  void Resize(size_t threads);

 private:
  friend class JobGroup;
  struct State;
  std::unique_ptr<State> state_;
};

// The jobs of one statement. Its owner, a connection's thread, runs them too while it waits, so a
// small statement never changes threads.
class JobGroup {
 public:
  explicit JobGroup(WorkerPool& pool);
  JobGroup(const JobGroup&) = delete;
  JobGroup& operator=(const JobGroup&) = delete;
  ~JobGroup() { Drain(); }

  // Any thread may submit. `job` must not throw.
  void Submit(std::function<void()> job);
  // Like Submit, but wakes no worker: for a caller that is about to look for a job itself.
  void SubmitQuietly(std::function<void()> job);

  // Runs this group's jobs, or sleeps, until `done()`. It is asked after every job of the group,
  // and every few milliseconds, without any lock held.
  void HelpUntil(const std::function<bool()>& done);
  // The same, until all jobs are done, including those that they submit.
  void Drain();

 private:
  friend struct WorkerPool::State;
  WorkerPool::State& pool_;
  // Guarded by the pool's mutex.
  size_t unfinished_ = 0;
  size_t events_ = 0;
  bool owner_waiting_ = false;
  std::condition_variable changed_;
};

// Calls body(0) to body(count - 1) on the pool and on this thread, and rethrows the exception of
// the lowest index that failed. Not for use inside a job.
void ParallelFor(WorkerPool& pool, size_t count, const std::function<void(size_t)>& body);

}  // namespace threescore
