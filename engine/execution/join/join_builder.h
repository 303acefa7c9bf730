#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <vector>

#include "engine/execution/join/join_filter.h"
#include "engine/execution/join/spilled_build.h"
#include "engine/execution/scan/scan_hints.h"
#include "engine/execution/shuffle/parting_buffer.h"
#include "engine/execution/stream.h"

namespace threescore {

// Turns a join's build rows into tables and filters, each of which is one job; or, if the tables
// would not fit, into filters and parts on disk.
class JoinBuilder {
 public:
  // Call it before the probe side is compiled.
  JoinBuilder(const Join& join, const Stream& build, std::vector<BoundRange> ranges,
              NodeContext& context);

  // Returns the sink for the build rows.
  Sink& Expect(const Stream& probe, bool colocated);
  // Once they are all there. Returns the number of jobs.
  size_t Prepare();
  void RunJob(size_t job);

  bool colocated() const { return colocated_; }
  BuiltJoin& built() { return built_; }
  // Null if built() has the tables.
  SpilledBuild* spilled() { return spilled_ ? &*spilled_ : nullptr; }

 private:
  struct FilterJob {
    uint32_t id;
    size_t position;
    std::shared_ptr<const JoinFilter>* result;
    std::vector<Vector> keys;  // Unless the rows spill.
  };

  bool TablesFit() const;
  size_t PrepareTables();
  void ShareLookupKeys();
  void NarrowRanges() const;
  void BuildFilter(const FilterJob& job, const FilterKeys& keys);
  void FinishSpilling();

  BuiltJoin built_;
  NodeContext& context_;
  std::vector<FilterJob> filters_;
  std::vector<BoundRange> ranges_;
  std::shared_ptr<const Batch>* lookup_keys_ = nullptr;
  bool colocated_ = false;
  std::optional<PartingBuffer> buffer_;  // Holds the charge for the rows.

  bool one_job_ = false;
  std::vector<std::vector<Batch>> parts_;
  std::deque<MemoryReservation> memory_;  // By table.

  bool spills_ = false;
  std::atomic<size_t> unwritten_shares_ = 0;
  std::optional<SpilledBuild> spilled_;
};

}  // namespace threescore
