#include "server/login/throttle.h"

#include <gtest/gtest.h>

#include <optional>

namespace threescore::server {
namespace {

using namespace std::chrono_literals;

class Throttle : public testing::Test {
 protected:
  std::chrono::milliseconds DelayOf(std::string_view origin, std::string_view user, bool right) {
    std::chrono::milliseconds waited{};
    EXPECT_TRUE(throttle_.Judge(origin, user, right, [&](auto delay) { waited = delay; }, now_));
    now_ += 1s;
    return waited;
  }

  LoginThrottle throttle_;
  LoginThrottle::Clock::time_point now_ = LoginThrottle::Clock::time_point() + 1h;
};

TEST_F(Throttle, DoublesTheDelayUpToALimitAndEndsItAtASuccess) {
  EXPECT_EQ(DelayOf("a", "ann", true), 0ms);
  for (const auto delay : {250ms, 500ms, 1000ms, 2000ms, 2000ms}) {
    EXPECT_EQ(DelayOf("a", "ann", false), delay);
  }
  EXPECT_EQ(DelayOf("a", "ann", true), 2000ms);
  EXPECT_EQ(DelayOf("a", "ann", true), 0ms);
}

TEST_F(Throttle, SparesOtherUsersAndOriginsAndForgets) {
  DelayOf("a", "ann", false);
  EXPECT_EQ(DelayOf("b", "ann", true), 0ms);
  EXPECT_EQ(DelayOf("a", "bob", true), 0ms);
  now_ += LoginThrottle::kMemory;
  EXPECT_EQ(DelayOf("a", "ann", true), 0ms);
}

TEST_F(Throttle, GivesNoVerdictWhileTooManyWait) {
  size_t waiting = 0;
  const std::function<void(std::chrono::milliseconds)> wait = [&](auto) {
    if (++waiting < LoginThrottle::kMaxWaiting) {
      EXPECT_TRUE(throttle_.Judge("a", "ann", false, wait, now_));
      return;
    }
    for (const bool right : {false, true}) EXPECT_FALSE(throttle_.Judge("a", "ann", right, {}));
    EXPECT_EQ(DelayOf("b", "ann", true), 0ms);
  };
  EXPECT_TRUE(throttle_.Judge("a", "ann", false, wait, now_));
  EXPECT_EQ(waiting, LoginThrottle::kMaxWaiting);
  EXPECT_EQ(DelayOf("a", "ann", true), 2000ms);
}

TEST_F(Throttle, ForgetsTheOldestWhenItIsFull) {
  DelayOf("a", "oldest", false);
  for (size_t i = 0; i < LoginThrottle::kMaxRecords; ++i) {
    throttle_.Judge("a", std::to_string(i), false, [](auto) {}, now_);
  }
  EXPECT_EQ(DelayOf("a", "oldest", true), 0ms);
  EXPECT_EQ(DelayOf("a", "0", true), 250ms);
}

}  // namespace
}  // namespace threescore::server
