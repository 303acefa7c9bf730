#include "server/machine.h"

#include <gtest/gtest.h>

#include "tests/support/temporary_directory.h"

namespace threescore::server {
namespace {

constexpr Machine kHardware = {.cores = 16, .memory_bytes = 64'000};

TEST(Machine, TakesTheTightestLimitsOfAV2Hierarchy) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "0::/outer/inner\n");
  root.Write("sys/fs/cgroup/outer/memory.max", "8000\n");
  root.Write("sys/fs/cgroup/outer/cpu.max", "max 100000\n");
  root.Write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  root.Write("sys/fs/cgroup/outer/inner/cpu.max", "250000 100000\n");
  const Machine machine = WithinCgroups(kHardware, root.path());
  EXPECT_EQ(machine.cores, 3);
  EXPECT_EQ(machine.memory_bytes, 8000);
}

TEST(Machine, ReadsV1LimitsAsAContainerSeesThem) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const Machine machine = WithinCgroups(kHardware, root.path());
  EXPECT_EQ(machine.cores, 1);
  EXPECT_EQ(machine.memory_bytes, 4000);
}

TEST(Machine, KeepsTheHardwareWhereNothingLimitsIt) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "4:memory:/\n1:cpu:/\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  const Machine machine = WithinCgroups(kHardware, root.path());
  EXPECT_EQ(machine.cores, kHardware.cores);
  EXPECT_EQ(machine.memory_bytes, kHardware.memory_bytes);
}

}  // namespace
}  // namespace threescore::server
