#include "server/health.h"

#include <gtest/gtest.h>

namespace threescore::server {
namespace {

TEST(Health, FailsWhileAnyPartThatHasStartedIsSilent) {
  Health health;
  const Health::Clock::time_point start = Health::Clock::now(),
                                  later = start + 2 * Health::kStallTime;
  EXPECT_EQ(health.Fault(later), std::nullopt);
  health.Beat(Health::Part::kListener, start);
  health.Beat(Health::Part::kPool, start);
  EXPECT_EQ(health.Fault(start + Health::kStallTime), std::nullopt);
  EXPECT_EQ(health.Fault(later), "the listener has stalled");
  health.Beat(Health::Part::kListener, later);
  EXPECT_EQ(health.Fault(later), "the pool of compute nodes has stalled");
  health.Beat(Health::Part::kPool, later);
  EXPECT_EQ(health.Fault(later), std::nullopt);
}

TEST(Health, FailsWhileASessionIsStuckOpening) {
  Health health;
  const Health::Clock::time_point start = Health::Clock::now(),
                                  later = start + 2 * Health::kStallTime;
  std::optional<Health::SessionOpening> stuck(std::in_place, health, start);
  const Health::SessionOpening fresh(health, later);
  EXPECT_EQ(health.Fault(later), "opening a session has stalled");
  stuck.reset();
  EXPECT_EQ(health.Fault(later), std::nullopt);
}

}  // namespace
}  // namespace threescore::server
