#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/calendar.h"

namespace threescore {

// A fixed offset, or a zone of the system's time zone database. Cheap to copy.
class TimeZone {
 public:
  explicit TimeZone(int64_t micros_east = 0) : fixed_offset_(micros_east) {}

  // What the setting TimeZone takes: a name of the database in any letter case, or an offset west
  // of Greenwich as POSIX writes it, such as "UTC+3" or "<+05>-05".
  static std::optional<TimeZone> Find(std::string_view name);
  // What a value takes: those, and before them the common abbreviations, such as "PST".
  static std::optional<TimeZone> FindInValue(std::string_view name);
  // Like Find and FindInValue, but they throw 22023.
  static TimeZone Get(std::string_view name);
  static TimeZone GetInValue(std::string_view name);

  // As SHOW prints it.
  static std::string Spelling(std::string_view name);

  // The microseconds by which clocks are ahead of UTC at a finite timestamptz.
  int64_t OffsetAt(int64_t instant) const {
    return rules_ == nullptr ? fixed_offset_ : RuledOffsetAt(instant);
  }
  // The same, when they read `local`. A reading that is skipped or repeated is taken as the later
  // of the two instants.
  int64_t OffsetOfLocal(int64_t local) const {
    return rules_ == nullptr ? fixed_offset_ : RuledOffsetOfLocal(local);
  }

  // Between timestamptz and timestamp. Both keep the infinities, and throw 22008 out of range.
  int64_t ToLocal(int64_t instant) const {
    if (IsInfiniteTimestamp(instant)) return instant;
    return CheckedTimestamp(Int128{instant} + OffsetAt(instant));
  }
  int64_t FromLocal(int64_t local) const {
    if (IsInfiniteTimestamp(local)) return local;
    return CheckedTimestamp(Int128{local} - OffsetOfLocal(local));
  }

 private:
  struct Rules;

  int64_t RuledOffsetAt(int64_t instant) const;
  int64_t RuledOffsetOfLocal(int64_t local) const;

  int64_t fixed_offset_;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace threescore
