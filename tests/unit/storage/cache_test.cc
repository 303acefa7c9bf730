#include <gtest/gtest.h>

#include <thread>

#include "engine/storage/hashing.h"
#include "tests/unit/storage/test_storage.h"

namespace threescore {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

class CacheTest : public testing::Test {
 protected:
  // That large once decoded.
  TablePtr Load(size_t megabytes) {
    const auto wide = [](size_t row) { return INT64_MAX - static_cast<int64_t>(row); };
    return test_.Insert(MakeTable({TypeId::kInt8}, DistributionKind::kRoundRobin, ++tables_),
                        {MakeIntegers(megabytes * kMegabyte / 8, wide)});
  }

  size_t ReadsToScan(const TablePtr& table) {
    const size_t before = test_.store->reads;
    test_.Scan(table, table->shape.fields[0]);
    return test_.store->reads - before;
  }

  TestStorage test_{16 * kMegabyte};
  Oid tables_ = 0;
};

TEST_F(CacheTest, AHitCopiesNothing) {
  const TablePtr table = Load(1);
  const auto read = [&] {
    return test_.storage->Open(*table->files[0])->Read(0, table->shape.fields[0]);
  };
  const Vector first = read();
  EXPECT_EQ(read().data, first.data);
}

TEST_F(CacheTest, IsChargedAndGivesWayToQueries) {
  const TablePtr table = Load(8);
  ReadsToScan(table);
  EXPECT_GE(test_.memory.used_bytes(), 8 * kMegabyte);
  EXPECT_EQ(ReadsToScan(table), 0U);
  {
    MemoryReservation query(test_.memory);
    query.Resize(16 * kMegabyte);
    EXPECT_GT(ReadsToScan(table), 0U);
  }
  ReadsToScan(table);
  EXPECT_EQ(ReadsToScan(table), 0U);
  for (const auto& file : table->files) test_.storage->Remove(file->name);
  EXPECT_EQ(test_.memory.used_bytes(), 0U);
}

TEST_F(CacheTest, AScanLargerThanItStreamsPast) {
  const TablePtr small = Load(3), large = Load(40);
  ReadsToScan(small);
  const size_t cold_reads = ReadsToScan(large);
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(ReadsToScan(small), 0U);
    // Unlike under plain LRU, the part that did fit is still there.
    EXPECT_LT(ReadsToScan(large), cold_reads * 7 / 8);
  }
}

TEST_F(CacheTest, DataInUseReplacesDataThatNoLongerIs) {
  const TablePtr before = Load(11), now = Load(8);
  ReadsToScan(before);
  for (int round = 0; round < 3; ++round) ReadsToScan(now);
  EXPECT_EQ(ReadsToScan(now), 0U);
}

TEST_F(CacheTest, ThreadsReadRightValuesWhileItEvicts) {
  const TablePtr table = Load(24);
  std::atomic<size_t> wrong = 0;
  const auto read = [&](uint64_t seed) {
    for (uint64_t i = seed; i < seed + 600; ++i) {
      const size_t file = HashWord(i) % table->files.size();
      int64_t expected = INT64_MAX;
      for (size_t earlier = 0; earlier < file; ++earlier) expected -= table->files[earlier]->rows;
      const Vector block =
          test_.storage->Open(*table->files[file])->Read(0, table->shape.fields[0]);
      wrong += block.values<int64_t>()[0] != expected;
      MemoryReservation query(test_.memory);
      query.Resize(i % 7 == 0 ? 3 * kMegabyte : 0);
    }
  };
  ReadsToScan(table);
  {
    const std::jthread first(read, 0), second(read, 1000), third(read, 2000);
  }
  EXPECT_EQ(wrong, 0U);
  test_.Restart();
  EXPECT_EQ(test_.memory.used_bytes(), 0U);
}

}  // namespace
}  // namespace threescore
