#pragma once

#include <utility>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/windows/frame_fold.h"
#include "engine/vector/transform.h"

namespace threescore {

// A strict aggregate over groups, from the Fold that FoldOverFrames runs over frames.
template <typename Fold>
class FoldAccumulator final : public Accumulator {
 public:
  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    const size_t rows = groups.rows();
    std::vector<Vector> columns;
    Mask nulls;
    for (const Vector& argument : arguments) {
      nulls = OrMasks(nulls, columns.emplace_back(Expand(argument)).nulls, rows);
    }
    const Fold fold(columns);
    const auto add_rows = [&, skipped = nulls.get()](const auto& state_of) {
      for (size_t row = 0; row < rows; ++row) {
        if (skipped == nullptr || skipped[row] == 0) fold.Add(state_of(row), row);
      }
    };
    states_.resize(groups.count());
    if (groups.count() == 1) {
      State only = states_[0];  // A local stays in registers.
      add_rows([&](size_t) -> State& { return only; });
      states_[0] = only;
    } else {
      add_rows([states = states_.data(), ids = groups.ids()](size_t row) -> State& {
        return states[ids[row]];
      });
    }
  }

  Vector Finish(size_t group_count) override {
    states_.resize(group_count);
    return Fold::Finish(std::exchange(states_, {}));
  }

  size_t MemoryBytes() const override { return CapacityBytes(states_); }

 private:
  using State = Fold::State;

  std::vector<State> states_;
};

// Adds an aggregate that is its own partial step and, without `combine`, its own combining step.
template <typename Fold>
AggregateFunction& AddFold(FunctionRegistry& registry, Signature signature,
                           const AggregateFunction* combine = nullptr) {
  AggregateFunction& function = registry.Add(
      AggregateFunction{std::move(signature), [](std::span<const Type>) -> AccumulatorPtr {
                          return std::make_unique<FoldAccumulator<Fold>>();
                        }});
  function.parts = {{&function, combine != nullptr ? combine : &function}};
  function.over = FoldOverFrames<Fold>;
  return function;
}

}  // namespace threescore
