#include "engine/storage/table_space.h"

#include <algorithm>

namespace threescore {

Space& Space::operator+=(const Space& other) {
  rows += other.rows;
  deleted_rows += other.deleted_rows;
  bytes += other.bytes;
  return *this;
}

DistributionSpace SpaceOf(const TableVersion& table, const DataFile& file) {
  const RowSet* deleted = table.DeletedIn(file);
  const auto bytes_before = [&](uint32_t row) {
    return static_cast<int64_t>(Int128{file.bytes} * row / std::max<uint64_t>(file.rows, 1));
  };
  DistributionSpace space;
  uint32_t first = 0;
  for (size_t i = 0; i < kDistributions; ++i) {
    const uint32_t count = file.distribution_rows[i];
    space[i] = {count,
                deleted != nullptr ? static_cast<int64_t>(deleted->CountIn(first, count)) : 0,
                bytes_before(first + count) - bytes_before(first)};
    first += count;
  }
  return space;
}

DistributionSpace SpaceOf(const TableVersion& table) { return SpaceOf(table, table.files); }

DistributionSpace SpaceOf(const TableVersion& table, const FileList& files) {
  DistributionSpace total;
  for (const auto& file : files) {
    const DistributionSpace space = SpaceOf(table, *file);
    for (size_t i = 0; i < kDistributions; ++i) total[i] += space[i];
  }
  return total;
}

Space TotalOf(const DistributionSpace& space) {
  Space total;
  for (const Space& part : space) total += part;
  return total;
}

double SkewPercent(const DistributionSpace& space) {
  const auto [least, most] = std::ranges::minmax(space, {}, &Space::live_rows);
  if (most.live_rows() == 0) return 0;
  return 100.0 * static_cast<double>(most.live_rows() - least.live_rows()) /
         static_cast<double>(most.live_rows());
}

}  // namespace threescore
