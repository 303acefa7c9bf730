// Each thread keeps the heap pages that it has freed, which across many idle threads comes to
// gigabytes. The engine does not know the allocator, so the program says how to let others have
// them.
#pragma once

#include <chrono>

namespace threescore {

inline constexpr std::chrono::milliseconds kThreadIdleTime(1000);

// For a thread that has been idle that long. Set it before any thread starts.
inline void (*release_thread_heap)() = [] {};

// Does what signal.wait(lock, ready) does, for a wait that may be long.
void WaitIdly(auto& signal, auto& lock, const auto& ready) {
  if (signal.wait_for(lock, kThreadIdleTime, ready)) return;
  lock.unlock();
  release_thread_heap();
  lock.lock();
  signal.wait(lock, ready);
}

}  // namespace threescore
