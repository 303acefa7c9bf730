// Chooses how an aggregate runs over frames: by its own method, from its parts, or frame by frame.
#include "engine/functions/windows/window_rows.h"

#include <array>
#include <utility>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/groups.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// For aggregates such as string_agg, whose result is as large as the frame. Neighbours with the
// same frame share one result.
class FrameFeeder {
 public:
  FrameFeeder(const AggregateFunction& function, const WindowRows& window)
      : window_(window), accumulator_(function.Start(window.types, window.environment)) {}

  Vector Run() {
    const RowFrames& frames = window_.frames();
    const auto result_of_row = AllocateArray<uint32_t>(window_.rows);
    for (uint32_t row = 0; row < window_.rows; ++row) {
      const bool repeats =
          row > 0 && frames.excluded.empty() && frames.outer[row] == frames.outer[row - 1];
      if (!repeats) AddFrame(frames.Pieces(row));
      result_of_row.get()[row] = results_ - 1;
    }
    Feed();
    return Take(accumulator_->Finish(results_), {result_of_row, window_.rows});
  }

 private:
  void AddFrame(const std::array<RowSpan, 3>& pieces) {
    const uint32_t result = results_++;
    const uint8_t* filtered_out = window_.filtered_out.get();
    for (const RowSpan piece : pieces) {
      for (uint32_t row = piece.begin; row < piece.end; ++row) {
        if (filtered_out != nullptr && filtered_out[row] != 0) continue;
        rows_.get()[waiting_] = row;
        groups_.get()[waiting_] = result;
        if (++waiting_ == kBatchRows) Feed();
      }
    }
  }

  void Feed() {
    if (waiting_ == 0) return;
    window_.environment.CheckCancelled();
    std::vector<Vector> arguments;
    arguments.reserve(window_.arguments.size());
    for (const Vector& argument : window_.arguments)
      arguments.push_back(Take(argument, {rows_, waiting_}));
    accumulator_->Update(arguments, Groups(groups_.get(), std::exchange(waiting_, 0), results_));
    window_.charge(accumulator_->MemoryBytes());
  }

  const WindowRows& window_;
  AccumulatorPtr accumulator_;
  std::shared_ptr<uint32_t> rows_ = AllocateArray<uint32_t>(kBatchRows);
  std::shared_ptr<uint32_t> groups_ = AllocateArray<uint32_t>(kBatchRows);
  size_t waiting_ = 0;
  uint32_t results_ = 0;
};

}  // namespace

Vector RunOverWindow(const AggregateFunction& function, const WindowRows& window) {
  if (function.over != nullptr) return function.over(window);
  if (function.finish == nullptr) return FrameFeeder(function, window).Run();
  std::vector<Vector> parts;
  for (const AggregateFunction::Part& part : function.parts) {
    WindowRows for_part = window;
    for_part.result_type = part.partial->result;
    parts.push_back(RunOverWindow(*part.partial, for_part));
  }
  return FinishParts(function, parts, window.environment);
}

}  // namespace threescore
