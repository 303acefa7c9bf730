#include "engine/catalog/sequence.h"

#include <gtest/gtest.h>

#include <vector>

namespace threescore {
namespace {

// A save waits for the metastore, which may be reading this position for a commit.
TEST(Sequence, ItsPositionCanBeReadWhileItIsSaved) {
  Sequence sequence({.start = 7});
  std::vector<int64_t> seen;
  const auto save = [&](SequencePosition) { seen.push_back(sequence.position().value); };
  std::vector<int64_t> values(3);
  sequence.Next(values, "s", save);
  sequence.Set({20, true}, "s", save);
  sequence.Store(save);
  EXPECT_EQ(seen, (std::vector<int64_t>{7, 9, 20}));
}

}  // namespace
}  // namespace threescore
