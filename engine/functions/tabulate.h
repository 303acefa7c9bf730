#pragma once

#include <functional>
#include <optional>

#include "engine/functions/function.h"

namespace threescore {

// The results of a computation for all integers within the bounds of the keys so far, such as dates
// or prices. It is made only once there have been as many rows as it has entries.
class RangeTable {
 public:
  using Compute = std::function<Vector(const Vector& keys)>;

  // Looks up each slot of `keys`, ignoring NULLs. Nullopt if the caller is to compute the rows.
  std::optional<Vector> Map(const Vector& keys, const Compute& compute);

 private:
  bool Extend(const Vector& keys, const Compute& compute);

  IntRange range_{INT64_MAX, INT64_MIN};
  uint8_t scale_ = 0;
  Vector results_;
  size_t rows_computed_ = 0;  // Without a table, since the last one was made.
  size_t rest_batches_ = 0;   // After keys that were too far apart.
  bool failed_ = false;       // Some value in the range raises an error, which no row may have.
};

// Computes an immutable function of an integer argument by a RangeTable, which is kept in the
// call's cache. Simply calls `run` unless the other arguments are constant and a table pays.
Vector Tabulate(const Call& call, size_t argument, Vector (*run)(const Call&));

template <size_t Argument, Vector (*Run)(const Call&)>
Vector Tabulated(const Call& call) {
  return Tabulate(call, Argument, Run);
}

}  // namespace threescore
