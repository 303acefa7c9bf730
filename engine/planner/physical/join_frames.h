// Reads a join's condition as a window frame: if the rows of both inputs were sorted together,
// which neighbours of an outer row would match it?
#pragma once

#include <optional>
#include <span>

#include "engine/plan/plan.h"

namespace threescore::planner {

struct JoinFrame {
  ExprPtr inner, outer;  // What each input is sorted by. NULLs come first.
  bool descending = false;
  // For a frame in ROWS: whether an inner row goes before an outer one that it ties with.
  std::optional<bool> inner_first;
  FrameShape shape;
  int64_t start_offset = 0, end_offset = 0;
};

// `terms` are the whole condition, each with the inner side as `right`. These have a frame:
//
//   b.t < a.t                              all rows before
//   b.t <> a.t                             all rows but the peers
//   b.t > a.t - 7 AND b.t <= a.t           RANGE BETWEEN 6 PRECEDING AND 0 FOLLOWING
std::optional<JoinFrame> FrameOf(std::span<const JoinBound> terms, const Environment& environment);

}  // namespace threescore::planner
