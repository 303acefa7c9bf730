#include "engine/execution/scan/scan_filter.h"

#include <algorithm>
#include <chrono>

#include "engine/execution/join/join_filter.h"
#include "engine/execution/stream.h"

namespace threescore {
namespace {

constexpr size_t kBatchesPerReview = 8;
// A join filter that passes more than this costs more than the probes that it saves.
constexpr double kMaxUsefulPassRate = 0.8;
constexpr size_t kRestBatches = 16 * kBatchesPerReview;

}  // namespace

ScanFilter::ScanFilter(const Scan& scan, const NodeContext& context) {
  std::vector<ColumnId> ids;
  if (scan.filter) {
    ids = ColumnsOf(*scan.filter);
    own_filter_.emplace(scan.filter, ids, context.environment);
    tests_.emplace_back();
  }
  for (const JoinFilterUse& use : scan.join_filters) {
    const JoinFilter* filter = context.FindJoinFilter(use);
    if (filter == nullptr) continue;
    tests_.push_back({filter, ids.size(), !use.whole_groups});
    ids.push_back(use.column);
  }
  for (const ColumnId id : ids) {
    inputs_.push_back(PositionIn(scan.columns, id));
  }
}

std::optional<Selection> ScanFilter::Matches(const Batch& batch, std::optional<Selection> kept) {
  if (++batches_ % kBatchesPerReview == 0) Review();
  for (Test& test : tests_) {
    if (test.rest_batches > 0) {
      --test.rest_batches;
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    const size_t rows = kept ? kept->size() : batch.rows();
    Selection passed;
    if (test.join_filter == nullptr) {
      passed = kept ? own_filter_->Matches(batch.Select(*kept)) : own_filter_->Matches(batch);
    } else {
      const Vector& keys = batch.column(test.input);
      passed =
          kept ? test.join_filter->Matches(Take(keys, *kept)) : test.join_filter->Matches(keys);
    }
    test.rows_in += static_cast<double>(rows);
    test.rows_out += static_cast<double>(passed.size());
    test.nanoseconds +=
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    if (passed.size() == 0) return Selection();
    if (passed.size() < rows) kept = kept ? kept->Then(passed) : std::move(passed);
  }
  return kept;
}

void ScanFilter::Review() {
  std::ranges::sort(tests_, {}, [](const Test& test) {
    return (test.nanoseconds + 1) / (test.rows_in - test.rows_out + 1e-3);
  });
  for (Test& test : tests_) {
    if (test.rest_batches > 0) continue;
    if (test.may_rest && test.rows_out > test.rows_in * kMaxUsefulPassRate) {
      test.rest_batches = kRestBatches;
    }
    // The past fades, since data may be clustered.
    test.rows_in /= 2;
    test.rows_out /= 2;
    test.nanoseconds /= 2;
  }
}

}  // namespace threescore
