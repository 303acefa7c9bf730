// Aggregates over frames in linear time, however wide they are, for any Fold that has:
//
//   State                              which starts as that of no rows
//   void Add(State&, size_t row)       for a row after those in the state
//   void Merge(State&, const State&)   for rows after those in the first
//   kRounds                            whether the order of these steps can change the result
#pragma once

#include "engine/functions/windows/window_rows.h"

namespace threescore {

// A fold that rounds takes frames of up to this many rows one row after another, as PostgreSQL
// does, so that it gives the same digits. So it does while the start of the frame stands still.
inline constexpr uint32_t kMaxRowsFoldedInOrder = 64;

// The rows that a strict aggregate skips: those that are filtered out or have a NULL. May be unset.
Mask SkippedRows(const WindowRows& window);

// Folds spans whose ends never move back. It has the state of each suffix of the rows before
// `middle_`, and one state for the rows from there on; so each row is folded at most twice.
template <typename Fold>
class SlidingFold {
 public:
  using State = Fold::State;

  SlidingFold(const Fold& fold, const uint8_t* skipped) : fold_(fold), skipped_(skipped) {}

  void AddRows(State& state, RowSpan span) const {
    for (uint32_t row = span.begin; row < span.end; ++row) {
      if (skipped_ == nullptr || skipped_[row] == 0) fold_.Add(state, row);
    }
  }

  State Over(RowSpan span) {
    if (span.begin > middle_) Restart(span);
    AddRows(tail_, {end_, span.end});
    end_ = span.end;
    if (span.begin == middle_) return tail_;
    State state = suffixes_[middle_ - span.begin];
    fold_.Merge(state, tail_);
    return state;
  }

 private:
  void Restart(RowSpan span) {
    const bool in_order =
        span.begin >= end_ || (Fold::kRounds && span.size() <= kMaxRowsFoldedInOrder);
    middle_ = end_ = in_order ? span.begin : span.end;
    tail_ = State();
    suffixes_.resize(middle_ - span.begin + 1);
    for (uint32_t length = 1; length < suffixes_.size(); ++length) {
      State& suffix = suffixes_[length] = State();
      AddRows(suffix, {middle_ - length, middle_ - length + 1});
      fold_.Merge(suffix, suffixes_[length - 1]);
    }
  }

  const Fold& fold_;
  const uint8_t* skipped_;
  std::vector<State> suffixes_;  // By length.
  State tail_{};
  uint32_t middle_ = 0, end_ = 0;
};

// The state of each row's frame.
template <typename Fold>
std::vector<typename Fold::State> FoldFrames(const Fold& fold, const WindowRows& window) {
  const RowFrames& frames = window.frames();
  const Mask skipped = SkippedRows(window);
  SlidingFold<Fold> before(fold, skipped.get()), after(fold, skipped.get());
  std::vector<typename Fold::State> states;
  states.reserve(window.rows);
  for (uint32_t row = 0; row < window.rows; ++row) {
    if (row % kBatchRows == 0) window.environment.CheckCancelled();
    if (frames.excluded.empty()) {
      states.push_back(before.Over(frames.outer[row]));
      continue;
    }
    const auto [first, current, last] = frames.Pieces(row);
    typename Fold::State& state = states.emplace_back(before.Over(first));
    before.AddRows(state, current);
    if (Fold::kRounds && last.size() <= kMaxRowsFoldedInOrder) {
      before.AddRows(state, last);
    } else {
      fold.Merge(state, after.Over(last));
    }
  }
  return states;
}

// For AggregateFunction::over. The Fold is made from the arguments, and its Finish makes a vector
// of states.
template <typename Fold>
Vector FoldOverFrames(const WindowRows& window) {
  return Fold::Finish(FoldFrames(Fold(window.arguments), window));
}

}  // namespace threescore
