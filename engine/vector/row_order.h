#pragma once

#include <functional>
#include <span>

#include "engine/vector/batch.h"

namespace threescore {

struct OrderKey {
  size_t position = 0;  // In the batch.
  Type type;
  bool descending = false;
  bool nulls_first = false;
};

// The first `limit` rows of a batch of any size in the order of the keys. Rows that tie keep their
// order. Calls `poll` now and then.
Selection SortRows(const Batch& batch, std::span<const OrderKey> keys, size_t limit,
                   const std::function<void()>& poll);

}  // namespace threescore
