#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "engine/execution/scan/top_cutoff.h"
#include "engine/plan/bounds_filter.h"

namespace threescore {

// What later steps of its pipeline tell a scan, so that it can skip zones. It need not.
struct ScanHints {
  struct Extreme {
    ColumnId column;
    bool least;
  };

  std::optional<TopCutoff> cutoff;
  // A join narrows each once it is built, which is before the scan opens.
  std::deque<ColumnRange> ranges;
  // If there are any, all that is wanted of the rows.
  std::vector<Extreme> extremes;
};

// A bound of a join, by which its build rows narrow a range of the scan that probes it.
struct BoundRange {
  ColumnId build_column;
  bool is_lower;  // Whether the scan's values must exceed the column's.
  IntRange* range;
};

// Finds the scans that steps can give hints to. Tell it of a step before compiling its input.
class ScanHinter {
 public:
  // `alone` says that moves do not end a pipeline.
  explicit ScanHinter(bool alone) : alone_(alone) {}

  // May be null.
  TopCutoff* AddSort(const Plan& sort);
  std::vector<BoundRange> AddJoin(const Plan& join);
  void AddAggregate(const Plan& aggregate);

  const ScanHints& For(const Plan& scan) { return hints_[&scan]; }

 private:
  // The scan that the rows of `plan` come from one by one, if it has `column` as integers.
  const Plan* ScanOf(const Plan& plan, ColumnId column) const;

  bool alone_;
  std::map<const Plan*, ScanHints> hints_;
};

}  // namespace threescore
