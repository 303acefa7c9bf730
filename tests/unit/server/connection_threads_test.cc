#include "server/connection_threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

namespace threescore::server {
namespace {

TEST(ConnectionThreads, RunsAllJobsAtOnceAndEndsAllButOneIdleThread) {
  constexpr int kJobs = 20;
  static std::atomic<int> alive = 0;
  struct Counted {
    Counted() { ++alive; }
    ~Counted() { --alive; }
  };
  {
    std::latch first(kJobs + 1), second(kJobs + 1);
    ConnectionThreads threads;
    for (std::latch* all_started : {&first, &second}) {
      for (int i = 0; i < kJobs; ++i) {
        threads.Start([all_started] {
          thread_local const Counted counted;
          all_started->arrive_and_wait();
        });
      }
      all_started->arrive_and_wait();
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
      while (alive > 1 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
      EXPECT_EQ(alive, 1);
    }
  }
  EXPECT_EQ(alive, 0);
}

}  // namespace
}  // namespace threescore::server
