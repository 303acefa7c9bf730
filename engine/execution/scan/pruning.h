#pragma once

#include <optional>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/execution/scan/scan_hints.h"
#include "engine/plan/bounds_filter.h"

namespace threescore {

// The distribution that a filter with an equality on each hash key confines the rows to.
std::optional<size_t> OnlyDistribution(const Scan& scan);

// Decides which files and zones a scan need not read, from its filters and hints. It may
// keep one that has no match; it never skips one that has. Requires that the join filters are
// built.
class ZonePruner {
 public:
  ZonePruner(const Scan& scan, const ScanHints& hints, const NodeContext& context);

  // For each of the table's files, 0 if it need not be opened.
  std::vector<uint8_t> FilesToRead() const;
  // The numbers of the file's zones that are this node's and may hold a match.
  std::vector<size_t> ZonesToRead(const ColumnFile& file, bool has_deleted_rows);
  // Those that are this node's, for a file where an index has left a few rows to look at.
  std::vector<size_t> OwnZones(const ColumnFile& file) const;

 private:
  std::vector<size_t> ZonesOfExtremes(const ColumnFile& file) const;

  const Scan& scan_;
  const ScanHints& hints_;
  const NodeContext& context_;
  const std::vector<ColumnRange> join_ranges_;
  std::optional<BoundsFilter> zone_filter_;  // Made when it is first needed.
  std::optional<size_t> only_distribution_;
};

}  // namespace threescore
