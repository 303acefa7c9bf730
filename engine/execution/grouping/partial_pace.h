#pragma once

#include <cstddef>

#include "engine/execution/keys/key_table.h"

namespace threescore {

// Decides when partial groups end. Before a network or a join, a table is kept for as long as it
// may merge rows. If the rows only go to another thread's table, that is quicker than one which
// misses the cache: so a large table gives way to a small one, and one that merges little to none.
class PartialPace {
 public:
  PartialPace(double expected_rows, double expected_groups, bool may_pass);

  // Whether to pass on the next batch, with each row as a group of its own.
  bool Passes();
  // Notes a batch that was grouped, and tells whether the groups should end.
  bool IsFull(size_t more_rows, const KeyTable& table);
  // Notes that they have ended, for any reason.
  void Restart() { rows_ = 0; }

 private:
  size_t most_groups_, most_hashed_groups_;
  bool may_pass_;
  size_t rows_ = 0, batches_to_pass_ = 0;
};

}  // namespace threescore
