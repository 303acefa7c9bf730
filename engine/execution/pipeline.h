#pragma once

#include <memory>
#include <vector>

#include "engine/execution/fragment.h"
#include "engine/execution/operator.h"
#include "engine/execution/profile/run_profile.h"

namespace threescore {

// A source, and the operators that its rows pass through.
struct Pipeline {
  // Has the rows that come out of the pipeline as it now ends counted for a node of the plan.
  void Count(RunProfile& run, size_t node);

  std::shared_ptr<Source> source;
  std::vector<OperatorFactory> operators;
  std::vector<std::pair<size_t, RowCounter*>> counters;  // After so many operators.
  RunProfile* profile = nullptr;
  std::vector<uint32_t> steps;  // Those of `profile` that have a part in it.
  bool serial = false;          // One driver, which sees all rows, in order.
};

// Runs the pipeline to its end, or until an operator or the sink wants no more.
std::unique_ptr<Stage> MakePipelineStage(Pipeline pipeline, std::shared_ptr<Sink> sink);

}  // namespace threescore
