#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/calendar.h"

namespace threescore {

class ZoneRules;

// A fixed offset, a zone of the system's time zone database, or a POSIX rule. Cheap to copy.
class TimeZone {
 public:
  explicit TimeZone(int64_t micros_east = 0) : fixed_offset_(micros_east) {}

  // What the setting TimeZone takes: a name of the database in any letter case, or a zone as POSIX
  // writes it, counting west: "UTC+3", "<+05>-05", "CET-1CEST,M3.5.0,M10.5.0/3".
  static std::optional<TimeZone> Find(std::string_view name);
  // Such as "pst". Requires lower case.
  static std::optional<TimeZone> FindAbbreviation(std::string_view word);
  // These throw 22023. A value takes abbreviations too, and before the names.
  static TimeZone Get(std::string_view name);
  static TimeZone GetInValue(std::string_view name);

  // As SHOW prints it.
  static std::string Spelling(std::string_view name);

  bool is_fixed() const { return is_fixed_; }
  // For an abbreviation whose meaning has changed, the zone that it belongs to. Otherwise itself.
  TimeZone Home() const { return home_ != nullptr ? TimeZone(home_) : *this; }

  // The microseconds by which clocks are ahead of UTC at a finite timestamptz.
  int64_t OffsetAt(int64_t instant) const {
    return is_fixed_ ? fixed_offset_ : RuledOffsetAt(instant);
  }
  // The same, when they read `local`. A reading that is skipped or repeated is taken as the later
  // of the two instants.
  int64_t OffsetOfLocal(int64_t local) const {
    return is_fixed_ ? fixed_offset_ : RuledOffsetOfLocal(local);
  }
  // Requires a zone from Find or Get.
  std::string_view AbbreviationAt(int64_t instant) const;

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
  explicit TimeZone(std::shared_ptr<const ZoneRules> rules);

  int64_t RuledOffsetAt(int64_t instant) const;
  int64_t RuledOffsetOfLocal(int64_t local) const;

  bool is_fixed_ = true;
  int64_t fixed_offset_;
  std::shared_ptr<const ZoneRules> rules_;
  std::shared_ptr<const ZoneRules> home_;
};

// The system's clock, as a timestamptz.
int64_t CurrentInstant();

}  // namespace threescore
