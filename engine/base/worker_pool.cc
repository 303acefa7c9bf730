#include "engine/base/worker_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/base/idle_threads.h"
#include "engine/base/turn_order.h"

namespace threescore {
namespace {

using PoolClock = TurnOrder::Clock;

// Waking a sleeping thread costs about this long, and the gaps between a query's pipelines are
// mostly shorter, so an idle thread first watches for that long.
constexpr auto kSpinTime = std::chrono::microseconds(100);
// Owners ask `done()` this often; but a crowd of them, which could use up the cores so, only as
// often in all as a few would.
constexpr auto kOwnerPollTime = std::chrono::milliseconds(25);
constexpr size_t kMostPollingOwners = 8;
// A turn that outlasts the first must share its core, and one that outlasts the second is not
// counted at all. Were that sooner, a busy machine would stretch the turns, which would let in more
// threads, which would stretch them further.
constexpr auto kCoreLease = std::chrono::milliseconds(10), kBlockedTime = 10 * kCoreLease;
// Of one turn, what lies beyond this was more likely a wait than work.
constexpr auto kMostChargedTime = std::chrono::milliseconds(50);
// The others stand in for those that are blocked or wait for a turn.
constexpr size_t kWorkersPerCore = 3;

// What a thread is doing for a pool.
struct ThreadTurn {
  CpuShare::State* scope = nullptr;
  CpuShare::State* holder = nullptr;  // Of the core that it has. Changed under that pool's mutex.
  PoolClock::time_point since;
  bool is_worker = false;
};
thread_local ThreadTurn this_turn;

}  // namespace

struct CpuShare::State : TurnOrder::Claimant, std::enable_shared_from_this<State> {
  struct Job {
    JobGroup* group;
    std::function<void()> run;  // Null stands for the group's owner, which wants to go on.
  };

  State(WorkerPool::State& pool, CpuTerms terms, const Cancellation* cancellation, Pace pace)
      : Claimant{terms, pace == Pace::kLong ? TurnOrder::kLastLevel : 0, pace != Pace::kPrompt},
        pool(pool),
        cancellation(cancellation) {}

  bool cancelled() const { return cancellation != nullptr && cancellation->cancelled(); }

  WorkerPool::State& pool;
  const Cancellation* const cancellation;
  std::vector<Job> jobs;  // Guarded by the pool's mutex, as is the Claimant.
};

struct WorkerPool::State {
  using Share = CpuShare::State;
  using Job = Share::Job;
  using Lock = std::unique_lock<std::mutex>;

  struct Sleeper {
    std::condition_variable signal;
    bool called = false;
  };

  static const Job* JobForWaitingOwner(const Share& share) {
    const auto job =
        std::ranges::find_if(share.jobs, [](const Job& it) { return it.group->owner_waiting_; });
    return job != share.jobs.end() ? &*job : nullptr;
  }

  // Whose turn it is, of those for which there is a thread. `asker` is the share of an owner.
  Share* Next(PoolClock::time_point now, const Share* asker = nullptr) const {
    return static_cast<Share*>(order.Next(now, [&](const TurnOrder::Claimant& claimant) {
      const auto& share = static_cast<const Share&>(claimant);
      return free_workers > 0 || &share == asker || JobForWaitingOwner(share) != nullptr;
    }));
  }

  // How many more turns it could start. Those of longer work end soon, and so may be ignored.
  size_t CoresFor(size_t level, PoolClock::time_point now) const {
    size_t all = 0, not_longer = 0;
    for (const ThreadTurn* turn : turns) {
      all += now - turn->since < kBlockedTime;
      not_longer += now - turn->since < kCoreLease && turn->holder->level <= level;
    }
    const size_t cores = threads;
    return std::min(cores - std::min(cores, not_longer), 2 * cores - std::min(2 * cores, all));
  }
  size_t FreeCores(PoolClock::time_point now) const { return CoresFor(TurnOrder::kLastLevel, now); }

  bool MayOwnerStart(const Share& share, PoolClock::time_point now) const {
    if (share.cancelled()) return true;
    if (order.waiting() <= FreeCores(now)) return !order.IsOverCap(share, now);
    return CoresFor(share.level, now) > 0 && Next(now, &share) == &share;
  }

  bool IsCrowded() const { return order.waiting() > threads; }

  void KeepTime() {
    if (!std::exchange(keeps_time, true)) time_matters.notify_one();
  }

  // Wakes a thread for the next turn, if that can start. The thread then does the same.
  void CallNext(PoolClock::time_point now) {
    const size_t coming = called_threads + watching_workers;
    if (queued_jobs <= coming) return;
    const Share* share = Next(now);
    if (share == nullptr || CoresFor(share->level, now) <= coming) {
      KeepTime();
      return;
    }
    // In a crowd a worker is better: it goes on to the next job, with a warm cache and heap.
    const bool worker_can = !sleepers.empty() && share->jobs.front().run;
    if (const Job* job = worker_can && IsCrowded() ? nullptr : JobForWaitingOwner(*share)) {
      job->group->owner_waiting_ = false;
      job->group->owner_called_ = true;
      ++called_threads;
      Announce(*job->group);
    } else if (worker_can) {
      // The last to sleep has the warmest cache and heap.
      sleepers.back()->called = true;
      sleepers.back()->signal.notify_one();
      sleepers.pop_back();
      ++called_threads;
    }
  }
  void CallNext() {
    if (queued_jobs > 0) CallNext(PoolClock::now());
  }

  void Announce(JobGroup& group) {
    ++group.events_;
    ++changes;
    group.changed_.notify_one();
  }

  void Enqueue(JobGroup& group, std::function<void()> run, bool wake) {
    const Lock lock(mutex);
    group.share_->jobs.push_back({&group, std::move(run)});
    order.Add(*group.share_);
    ++queued_jobs;
    ++group.unfinished_;
    if (!wake) return;
    ++changes;
    CallNext();
  }

  void BeginTurn(Share& share, PoolClock::time_point now) {
    order.BeginTurn(share, now);
    this_turn.holder = &share;
    this_turn.since = now;
    turns.push_back(&this_turn);
  }

  void EndTurn() {
    if (this_turn.holder == nullptr) return;
    const PoolClock::time_point now = PoolClock::now();
    order.EndTurn(*std::exchange(this_turn.holder, nullptr),
                  std::min<PoolClock::duration>(now - this_turn.since, kMostChargedTime), threads,
                  now);
    std::erase(turns, &this_turn);
  }

  // The turn of an owner that wants to go on outlasts this.
  void Run(Share& share, std::vector<Job>::iterator position, PoolClock::time_point now,
           Lock& lock) {
    Job job = std::move(*position);
    share.jobs.erase(position);
    --queued_jobs;
    BeginTurn(share, now);
    if (share.jobs.empty()) order.Withdraw(share);
    CallNext(now);
    if (job.run) {
      lock.unlock();
      Share* const outer = std::exchange(this_turn.scope, &share);
      job.run();
      job.run = nullptr;
      this_turn.scope = outer;
      lock.lock();
      EndTurn();
    }
    // Waking an owner that could run nothing is not worth it after every little job.
    if (--job.group->unfinished_ > 0 && IsCrowded() && PoolClock::now() - now < TurnOrder::kTurn) {
      ++job.group->events_;
    } else {
      Announce(*job.group);
    }
  }

  // Returns, with the lock held again, once `ready()` or after kSpinTime.
  void Watch(Lock& lock, const auto& ready) {
    const auto deadline = PoolClock::now() + kSpinTime;
    while (!ready() && PoolClock::now() < deadline) {
      const size_t seen = changes;
      lock.unlock();
      while (changes == seen && PoolClock::now() < deadline) std::this_thread::yield();
      lock.lock();
    }
  }
  bool HasIdleCore() const { return queued_jobs == 0 && turns.size() + watching_workers < threads; }

  // False if no job can start.
  bool RunNext(Lock& lock) {
    const PoolClock::time_point now = PoolClock::now();
    Share* share = Next(now);
    if (share == nullptr || !share->jobs.front().run || CoresFor(share->level, now) == 0) {
      return false;
    }
    --free_workers;
    Run(*share, share->jobs.begin(), now, lock);
    ++free_workers;
    return true;
  }

  void Work() {
    this_turn.is_worker = true;
    Sleeper self;
    Lock lock(mutex);
    ++free_workers;
    while (!stopping) {
      if (RunNext(lock)) continue;
      if (HasIdleCore()) {
        ++watching_workers;
        Watch(lock, [this] { return queued_jobs > 0; });
        --watching_workers;
        if (queued_jobs > 0) continue;
      }
      self.called = false;
      sleepers.push_back(&self);
      CallNext();
      WaitIdly(self.signal, lock, [&] { return self.called || stopping; });
      called_threads -= self.called;
    }
  }

  // Leases and caps run out, and statements are cancelled, without waking anybody.
  void WatchTime() {
    Lock lock(mutex);
    while (!stopping) {
      time_matters.wait(lock, [this] { return keeps_time || stopping; });
      time_matters.wait_for(lock, 2 * TurnOrder::kTurn, [this] { return stopping; });
      keeps_time = queued_jobs > 0 || !rarely_polling.empty();
      for (JobGroup* group : rarely_polling) {
        if (group->share_->cancelled()) Announce(*group);
      }
      CallNext();
    }
  }

  // Runs one of the group's jobs, or else waits a while for an event after the first `seen`.
  void Help(JobGroup& group, size_t seen, bool out_of_turn, Lock& lock) {
    Share& share = *group.share_;
    const PoolClock::time_point now = PoolClock::now();
    const auto job = std::ranges::find(share.jobs, &group, &Job::group);
    if (job != share.jobs.end() && (out_of_turn || MayOwnerStart(share, now))) {
      return Run(share, job, now, lock);
    }
    const auto ready = [&] { return group.events_ != seen; };
    group.owner_waiting_ = true;
    CallNext(now);
    if (HasIdleCore()) Watch(lock, ready);
    const size_t rarity = share.cancellation != nullptr ? waiting_owners / kMostPollingOwners : 0;
    if (rarity > 0) {
      rarely_polling.push_back(&group);
      KeepTime();
    }
    ++waiting_owners;
    group.changed_.wait_for(lock, kOwnerPollTime * (1 + rarity), ready);
    --waiting_owners;
    if (rarity > 0) std::erase(rarely_polling, &group);
    group.owner_waiting_ = false;
    called_threads -= std::exchange(group.owner_called_, false);
  }

  std::mutex mutex;
  TurnOrder order;
  size_t queued_jobs = 0;
  std::vector<const ThreadTurn*> turns;
  std::vector<Sleeper*> sleepers;
  size_t free_workers = 0;    // Those that run no job.
  size_t called_threads = 0;  // Those that are waking up for a turn.
  size_t watching_workers = 0, waiting_owners = 0;
  std::vector<JobGroup*> rarely_polling;
  std::atomic<size_t> changes = 0;
  std::atomic<size_t> threads = 0;
  bool keeps_time = false, stopping = false;
  std::condition_variable time_matters;
  std::vector<std::thread> workers;
  std::thread timekeeper{[this] { WatchTime(); }};
};

WorkerPool::WorkerPool(size_t threads) : state_(std::make_unique<State>()) { Resize(threads); }

WorkerPool::~WorkerPool() {
  {
    const State::Lock lock(state_->mutex);
    state_->stopping = true;
    for (State::Sleeper* sleeper : std::exchange(state_->sleepers, {}))
      sleeper->signal.notify_one();
  }
  state_->time_matters.notify_one();
  state_->timekeeper.join();
  for (std::thread& worker : state_->workers) worker.join();
}

size_t WorkerPool::threads() const { return state_->threads; }

void WorkerPool::Resize(size_t threads) {
  const State::Lock lock(state_->mutex);
  state_->threads = threads;
  while (state_->workers.size() < kWorkersPerCore * threads) {
    state_->workers.emplace_back([&state = *state_] { state.Work(); });
  }
  state_->CallNext();
}

CpuShare::CpuShare(WorkerPool& pool, CpuTerms terms, const Cancellation* cancellation, Pace pace)
    : state_(std::make_shared<State>(*pool.state_, terms, cancellation, pace)) {}

CpuShare::Scope::Scope(const CpuShare& share)
    : share_(share.state_), outer_(std::exchange(this_turn.scope, share_.get())) {}

CpuShare::Scope::~Scope() {
  this_turn.scope = outer_;
  if (this_turn.holder != share_.get() || outer_ == share_.get()) return;
  const WorkerPool::State::Lock lock(share_->pool.mutex);
  share_->pool.EndTurn();
  share_->pool.CallNext();
}

CoreRelease::CoreRelease() : share_(this_turn.holder) {
  if (share_ == nullptr) return;
  const WorkerPool::State::Lock lock(share_->pool.mutex);
  share_->pool.EndTurn();
  share_->pool.CallNext();
}

CoreRelease::~CoreRelease() {
  if (share_ == nullptr || this_turn.holder != nullptr) return;
  const WorkerPool::State::Lock lock(share_->pool.mutex);
  share_->pool.BeginTurn(*share_, PoolClock::now());
}

JobGroup::JobGroup(WorkerPool& pool)
    : share_(this_turn.scope != nullptr && &this_turn.scope->pool == pool.state_.get()
                 ? this_turn.scope->shared_from_this()
                 : CpuShare(pool, {}, nullptr).state_) {}

JobGroup::JobGroup(const CpuShare& share) : share_(share.state_) {}

JobGroup::JobGroup(CpuShare::State& share) : share_(share.shared_from_this()) {}

void JobGroup::Submit(std::function<void()> job) {
  share_->pool.Enqueue(*this, std::move(job), true);
}

void JobGroup::SubmitQuietly(std::function<void()> job) {
  share_->pool.Enqueue(*this, std::move(job), false);
}

void JobGroup::Drain() {
  WorkerPool::State& pool = share_->pool;
  WorkerPool::State::Lock lock(pool.mutex);
  if (unfinished_ == 0) return;
  lock.unlock();
  const CoreRelease waiting;
  lock.lock();
  while (unfinished_ > 0) pool.Help(*this, events_, /*out_of_turn=*/true, lock);
  pool.CallNext();
  lock.unlock();
}

void JobGroup::HelpUntil(const std::function<bool()>& done) {
  const CoreRelease waiting;
  WorkerPool::State& pool = share_->pool;
  WorkerPool::State::Lock lock(pool.mutex);
  while (true) {
    const size_t seen = events_;
    lock.unlock();
    const bool finished = done();
    lock.lock();
    if (finished) break;
    pool.Help(*this, seen, /*out_of_turn=*/false, lock);
  }
  // The owner leaves its core, and may have been counted on for a job.
  pool.CallNext();
}

const Cancellation& RunningCancellation() {
  static const Cancellation never;
  const CpuShare::State* const share = this_turn.scope;
  return share != nullptr && share->cancellation != nullptr ? *share->cancellation : never;
}

void YieldCore() {
  CpuShare::State* const share = this_turn.scope;
  if (share == nullptr) return;
  if (this_turn.holder != nullptr &&
      (this_turn.holder != share || PoolClock::now() - this_turn.since < TurnOrder::kTurn)) {
    return;
  }
  WorkerPool::State& pool = share->pool;
  JobGroup turn(*share);
  pool.Enqueue(turn, nullptr, /*wake=*/false);
  WorkerPool::State::Lock lock(pool.mutex);
  pool.EndTurn();
  // With every worker waiting here, nobody would run the others' jobs.
  while (turn.unfinished_ > 0) {
    pool.Help(turn, turn.events_, this_turn.is_worker && pool.free_workers == 0, lock);
  }
}

void ParallelFor(WorkerPool& pool, size_t count, const std::function<void(size_t)>& body) {
  std::vector<std::exception_ptr> errors(count);
  const size_t lanes = std::min(count, pool.threads());
  std::atomic<size_t> next = 0, open_lanes = lanes;
  std::function<void()> work;
  JobGroup group(pool);
  work = [&] {
    const PoolClock::time_point end_of_turn = PoolClock::now() + TurnOrder::kTurn;
    for (size_t index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
      if (next < count && PoolClock::now() > end_of_turn) return group.SubmitQuietly(work);
    }
    --open_lanes;
  };
  for (size_t lane = 0; lane < lanes; ++lane) {
    lane == 0 ? group.SubmitQuietly(work) : group.Submit(work);
  }
  group.HelpUntil([&] { return open_lanes == 0; });
  group.Drain();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace threescore
