#include "engine/execution/grouping/partial_pace.h"

#include <algorithm>

namespace threescore {
namespace {

constexpr size_t kCachedGroups = size_t{1} << 15;
constexpr double kManyGroups = 1 << 19, kMostGroups = 1 << 22;
// The rows for each group with which a table of each of those sizes pays.
constexpr double kCachedMerging = 1.25, kManyMerging = 4, kMostMerging = 16;
// An estimate may be too low by this much.
constexpr double kHeadroom = 2;
// The rows may change, so it tries again after these.
constexpr size_t kPassedBatches = 128;

size_t MostGroups(double rows, double groups) {
  const double room = kHeadroom * groups;
  const bool needs_more =
      room > kManyGroups && room <= kMostGroups && rows >= kMostMerging * groups;
  return static_cast<size_t>(needs_more ? room : kManyGroups);
}

}  // namespace

PartialPace::PartialPace(double expected_rows, double expected_groups, bool may_pass)
    : most_groups_(MostGroups(expected_rows, expected_groups)),
      most_hashed_groups_(may_pass && kHeadroom * expected_groups > kManyGroups ? kCachedGroups
                                                                                : most_groups_),
      may_pass_(may_pass) {}

bool PartialPace::Passes() {
  if (batches_to_pass_ == 0) return false;
  --batches_to_pass_;
  return true;
}

bool PartialPace::IsFull(size_t more_rows, const KeyTable& table) {
  rows_ += more_rows;
  if (table.size() < (table.hashes() ? most_hashed_groups_ : most_groups_)) return false;
  if (!may_pass_) return true;
  const double merging = static_cast<double>(rows_) / static_cast<double>(table.size());
  if (merging < kManyMerging) most_groups_ = most_hashed_groups_ = kCachedGroups;
  if (merging < kCachedMerging) batches_to_pass_ = kPassedBatches;
  return true;
}

}  // namespace threescore
