#include "engine/execution/scan/top_cutoff.h"

#include <algorithm>

#include "engine/vector/transform.h"

namespace threescore {

std::vector<int64_t> TopCutoff::EarliestRanks(const ColumnFile& file, const Field& field) const {
  const ZoneMap& map = file.zone_map(field);
  const Vector bounds = ConvertWidth(Expand(key_.descending ? map.max : map.min), Layout::kInt64);
  std::vector<int64_t> ranks(file.zones().size());
  for (size_t i = 0; i < ranks.size(); ++i) {
    ranks[i] = bounds.IsNull(i) ? INT64_MIN : RankOf(bounds.values<int64_t>()[i]);
    if (map.null_counts[i] > 0) ranks[i] = std::min(ranks[i], NullRank());
  }
  return ranks;
}

void TopCutoff::Tighten(const Value& last) {
  const int64_t rank = last.is_null() ? NullRank() : RankOf(last.integer());
  int64_t known = last_rank_.load();
  while (rank < known && !last_rank_.compare_exchange_weak(known, rank)) {
  }
}

}  // namespace threescore
