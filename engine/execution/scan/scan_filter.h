#pragma once

#include <optional>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/expression/evaluator.h"
#include "engine/plan/plan.h"

namespace threescore {

// Applies a scan's filter and join filters for one driver. It times them as it goes, runs first
// whichever rejects the most rows for its cost, and rests a join filter that rejects few.
class ScanFilter {
 public:
  ScanFilter(const Scan& scan, const NodeContext& context);

  // The places in Scan::columns of the columns that Matches reads, in the order that it wants.
  const std::vector<size_t>& inputs() const { return inputs_; }
  // Those of the rows `kept` that pass; no test sees the others. Nullopt stands for all rows.
  std::optional<Selection> Matches(const Batch& batch, std::optional<Selection> kept);

 private:
  struct Test {
    const JoinFilter* join_filter = nullptr;  // Null for the scan's own filter.
    size_t input = 0;
    bool may_rest = false;
    double rows_in = 0, rows_out = 0, nanoseconds = 0;
    size_t rest_batches = 0;
  };

  void Review();

  std::vector<size_t> inputs_;
  std::optional<RowFilter> own_filter_;
  std::vector<Test> tests_;
  size_t batches_ = 0;
};

}  // namespace threescore
