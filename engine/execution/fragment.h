#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/base/worker_pool.h"
#include "engine/movement/transport.h"

namespace threescore {

// A resumable piece of work.
class Task {
 public:
  enum class Status : uint8_t { kMore, kWait, kDone };

  virtual ~Task() = default;
  // Does a little. Once it has handed `waker` on it must touch nothing more and return kWait, since
  // another thread may already be running it.
  virtual Status Step(const Waker& waker) = 0;
};

// Tasks that run side by side.
class Stage {
 public:
  virtual ~Stage() = default;
  // Returns how many tasks to run: at least one, and at most `threads`.
  virtual size_t Start(size_t threads) = 0;
  virtual std::unique_ptr<Task> NewTask(size_t index) = 0;
  virtual void Finish() {}
};

// Calls `body` with each number below what `prepare` returns, in parallel.
std::unique_ptr<Stage> MakeLoopStage(std::function<size_t()> prepare,
                                     std::function<void(size_t)> body);
std::unique_ptr<Stage> MakeSerialStage(std::function<void()> body);

// The part of a plan that one node runs between moves: stages, one after another.
using Fragment = std::vector<std::unique_ptr<Stage>>;

// Runs the fragments of one query on the pool, until all are done or one fails.
class FragmentRunner {
 public:
  FragmentRunner(WorkerPool& pool, const Cancellation& cancellation);
  ~FragmentRunner();

  size_t threads() const { return threads_; }

  void Start(Fragment fragment);
  // Works on the query until `done()`. Throws its first error.
  void WorkUntil(const std::function<bool()>& done);
  // No task takes another step once this returns.
  void Stop();
  // For long loops within a step. Throws if the query is cancelled, stopped or has failed.
  void CheckRunning() const;

 private:
  struct Progress;

  void RunTask(Progress& progress, size_t index);
  bool StartNextStage(Progress& progress);
  void Fail();

  size_t threads_;
  const Cancellation& cancellation_;
  std::atomic<bool> stopped_ = false;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  std::vector<std::unique_ptr<Progress>> fragments_;
  JobGroup jobs_;
};

}  // namespace threescore
