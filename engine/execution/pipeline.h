#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/execution/fragment.h"
#include "engine/execution/operator.h"

namespace threescore {

using RowCounter = std::atomic<uint64_t>;

// A source, and the operators that its rows pass through.
struct Pipeline {
  // Has the rows that come out of the pipeline as it now ends added to `counter`.
  void Count(RowCounter& counter) { counters.emplace_back(operators.size(), &counter); }

  std::shared_ptr<Source> source;
  std::vector<OperatorFactory> operators;
  std::vector<std::pair<size_t, RowCounter*>> counters;  // After so many operators.
  bool serial = false;  // One driver, which sees all rows, in order.
};

// Runs the pipeline to its end, or until an operator or the sink wants no more.
std::unique_ptr<Stage> MakePipelineStage(Pipeline pipeline, std::shared_ptr<Sink> sink);

}  // namespace threescore
