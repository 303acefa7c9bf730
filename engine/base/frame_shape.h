// The keywords of a window's frame clause, which the syntax tree and the plan share.
#pragma once

#include <cstdint>
#include <tuple>

namespace threescore {

struct FrameShape {
  enum class Unit : uint8_t { kRange, kRows, kGroups };
  enum class Bound : uint8_t { kUnbounded, kPreceding, kCurrentRow, kFollowing };
  enum class Exclusion : uint8_t { kNone, kCurrentRow, kGroup, kTies };

  bool operator==(const FrameShape&) const = default;

  Unit unit = Unit::kRange;
  Bound start = Bound::kUnbounded, end = Bound::kCurrentRow;
  Exclusion exclusion = Exclusion::kNone;
  static auto Fields(auto& self) {
    return std::tie(self.unit, self.start, self.end, self.exclusion);
  }
};

}  // namespace threescore
