#include "engine/catalog/lock_manager.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

namespace threescore {
namespace {

using enum LockManager::Outcome;

constexpr int kModes = static_cast<int>(LockMode::kMoveRows) + 1;

bool Excludes(int held, int asked) {
  LockManager manager;
  LockManager::Owner first(manager), second(manager);
  const auto attempt = [](LockManager::Owner& owner, int mode) {
    return owner.Acquire({1, static_cast<LockMode>(mode)}, std::chrono::milliseconds(0), {});
  };
  attempt(first, held);
  return attempt(second, asked) == kTimedOut;
}

TEST(LockManager, ConflictsAreMutual) {
  for (int a = 0; a < kModes; ++a) {
    for (int b = 0; b < a; ++b) EXPECT_EQ(Excludes(a, b), Excludes(b, a)) << a << " " << b;
  }
}

// A deadlock that it missed would hang this.
TEST(LockManager, RandomRequestsAllEndAndNeverHoldConflictingLocks) {
  LockManager manager;
  std::mutex mutex;
  std::multimap<int, LockRequest> held;  // By thread.
  const auto run = [&](int seed) {
    std::mt19937 random(seed);
    LockManager::Owner owner(manager);
    for (int step = 0; step < 1000; ++step) {
      const int mode = random() % kModes;
      const LockRequest request{static_cast<Oid>(random() % 3), static_cast<LockMode>(mode)};
      const LockManager::Outcome outcome = owner.Acquire(request, std::nullopt, {});
      std::this_thread::yield();
      const std::lock_guard lock(mutex);
      if (outcome == kGranted) {
        for (const auto& [thread, other] : held) {
          if (thread == seed || other.table != request.table) continue;
          EXPECT_FALSE(Excludes(static_cast<int>(other.mode), mode));
        }
        held.emplace(seed, request);
      }
      if (outcome == kDeadlock || random() % 4 == 0) {
        held.erase(seed);
        owner.KeepFirst(0);
      }
    }
    const std::lock_guard lock(mutex);
    held.erase(seed);
  };
  std::vector<std::jthread> threads(6);
  for (size_t seed = 0; seed < threads.size(); ++seed) threads[seed] = std::jthread(run, seed);
}

}  // namespace
}  // namespace threescore
