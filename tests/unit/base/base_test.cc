#include <gtest/gtest.h>

#include <atomic>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/serial.h"
#include "engine/base/worker_pool.h"

namespace threescore {
namespace {

TEST(MemoryAccount, RefusesPastTheLimitAndChargesNothing) {
  MemoryAccount node(100);
  MemoryAccount query(&node);
  {
    MemoryReservation reservation(query);
    reservation.Resize(80);
    try {
      reservation.Grow(21);
      FAIL();
    } catch (const SqlError& error) {
      EXPECT_EQ(SqlStateCode(error.state()), "53200");
    }
    EXPECT_EQ(node.used_bytes(), 80U);
  }
  EXPECT_EQ(node.used_bytes(), 0U);
}

TEST(MemoryAccount, ReclaimsBeforeItRefuses) {
  MemoryAccount node(100);
  MemoryReservation cache(node);
  cache.Resize(90);
  node.SetReclaimer([&](size_t bytes) { cache.Resize(cache.bytes() - bytes); });
  EXPECT_FALSE(node.TryCharge(50));
  MemoryReservation query(node);
  query.Resize(50);
  EXPECT_EQ(cache.bytes(), 40U);
}

TEST(Serial, ReadsWhatWasWrittenAndRefusesEveryPrefix) {
  using Item = std::vector<std::optional<std::variant<int64_t, std::string, double>>>;
  const Item item = {int64_t{INT64_MIN}, std::nullopt, std::string("a\0b", 3), -0.5, int64_t{-1}};
  ByteWriter writer;
  writer.Write(item);
  const std::string_view bytes = writer.bytes();
  EXPECT_EQ(ByteReader(bytes).Read<Item>(), item);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(ByteReader(bytes.substr(0, size)).Read<Item>(), SqlError);
  }
}

TEST(WorkerPool, AGroupWaitsForJobsThatItsJobsSubmit) {
  WorkerPool pool(3);
  std::atomic<int> done = 0;
  JobGroup group(pool);
  for (int i = 0; i < 100; ++i) group.Submit([&] { group.SubmitQuietly([&] { ++done; }); });
  group.Drain();
  EXPECT_EQ(done, 100);
}

}  // namespace
}  // namespace threescore
