#pragma once

#include <cstdint>

#include "engine/types/calendar.h"

namespace threescore {

// A time with time zone. It is held as one integer that sorts as SQL does: by the time in UTC, and
// then by the seconds west of Greenwich, which take the low bits.
struct TimeTz {
  static constexpr int kZoneBits = 22;
  static constexpr int64_t kZoneBias = 1 << (kZoneBits - 1);

  static constexpr TimeTz Unpack(int64_t packed) {
    const int64_t offset = (kZoneBias - (packed & (2 * kZoneBias - 1))) * kMicrosPerSecond;
    return {(packed >> kZoneBits) + offset, offset};
  }
  // Requires an offset of at most 8 days.
  constexpr int64_t Pack() const {
    return (time - offset) * (2 * kZoneBias) + kZoneBias - offset / kMicrosPerSecond;
  }

  int64_t time;
  int64_t offset;  // In microseconds east, of whole seconds.
};

}  // namespace threescore
