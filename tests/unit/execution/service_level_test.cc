#include <gtest/gtest.h>

#include "engine/base/error.h"
#include "engine/execution/pool_control.h"

namespace threescore {
namespace {

// Gen1 has a node for each 100 units, and Gen2 for each 500.
TEST(ServiceLevel, KnowsEveryLevelOfBothGenerations) {
  for (size_t nodes = 1; nodes <= 60; ++nodes) {
    const std::string gen1 = fmt::format("DW{}", nodes * 100),
                      gen2 = fmt::format("DW{}c", nodes * 500);
    if (60 % nodes != 0) {
      EXPECT_THROW(ServiceLevel::Named(gen1), SqlError);
      EXPECT_THROW(ServiceLevel::Named(gen2), SqlError);
      EXPECT_EQ(ServiceLevel::OfNodes(nodes).name, std::nullopt);
      continue;
    }
    EXPECT_EQ(ServiceLevel::Named(gen1), ServiceLevel::OfNodes(nodes));
    EXPECT_EQ(ServiceLevel::Named(gen2), (ServiceLevel{nodes, gen2}));
  }
  for (const char* small : {"DW100c", "dw200c", "DW300C", "DW400c"}) {
    EXPECT_EQ(ServiceLevel::Named(small).nodes, 1);
  }
}

}  // namespace
}  // namespace threescore
