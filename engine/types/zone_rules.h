#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

// A zone's history as a table, which is searched in constant time. Times are seconds since
// 2000-01-01 UTC. Immutable.
class ZoneRules {
 public:
  struct Period {
    int64_t start;
    int64_t seconds_east;
    std::string abbreviation;
  };

  // Each gives null if there is no such zone.
  static std::shared_ptr<const ZoneRules> FromDatabase(std::string_view name);
  static std::shared_ptr<const ZoneRules> FromPosix(std::string_view text);
  // The database's spelling of a name, or null.
  static const std::string* DatabaseName(std::string_view name);
  static std::vector<std::string_view> DatabaseNames();

  // Requires periods in order, up to the year 2200. The first also serves the time before it,
  // unless the same rule holds `for_all_years`.
  ZoneRules(std::vector<Period> periods, bool for_all_years);

  const Period& At(int64_t seconds) const;
  const std::vector<Period>& periods() const { return periods_; }

 private:
  std::vector<Period> periods_;
  bool for_all_years_;
  std::vector<uint16_t> period_of_bucket_;  // At the start of each span of about three months.
};

}  // namespace threescore
