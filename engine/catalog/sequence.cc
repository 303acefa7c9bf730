#include "engine/catalog/sequence.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/base/error.h"

namespace threescore {
namespace {

constexpr int64_t kFirstLease = 32, kLongestLease = 1 << 20;

}  // namespace

struct Sequence::Counter {
  void MoveTo(SequencePosition to) {
    const std::lock_guard lock(position_mutex);
    position = to;
  }

  // `mutex` is held while saving, and the metastore reads positions under its own lock. So readers
  // have a mutex of their own, and a change takes both.
  std::mutex mutex, position_mutex;
  SequencePosition position;
  int64_t leased = 0;                 // How many more values the stored position covers,
  std::pair<int64_t, int64_t> terms;  // for this increment and bound.
  int64_t next_lease = kFirstLease;
};

Sequence::Sequence(const SequenceDefinition& definition, SequencePosition position)
    : definition_(definition), counter_(std::make_shared<Counter>()) {
  counter_->position = position;
}

SequencePosition Sequence::position() const {
  const std::lock_guard lock(counter_->position_mutex);
  return counter_->position;
}

void Sequence::Next(std::span<int64_t> values, std::string_view name, const Save& save) {
  const int64_t step = definition_.increment;
  const int64_t bound = step > 0 ? definition_.max : definition_.min;
  const std::lock_guard lock(counter_->mutex);
  int64_t &leased = counter_->leased, &next_lease = counter_->next_lease;
  SequencePosition position = counter_->position;
  const absl::Cleanup show = [&] { counter_->MoveTo(position); };
  if (std::exchange(counter_->terms, {step, bound}) != std::pair(step, bound)) leased = 0;
  for (int64_t& value : values) {
    __int128 next = __int128{position.value} + (position.used ? step : 0);
    if (leased == 0) {
      if (step > 0 ? next > bound : next < bound) {
        if (!definition_.cycle) {
          throw SqlError(SqlState::kSequenceGeneratorLimitExceeded,
                         "nextval: reached {} value of sequence \"{}\" ({})",
                         step > 0 ? "maximum" : "minimum", name, bound);
        }
        next = step > 0 ? definition_.min : definition_.max;
      }
      const __int128 further = std::min<__int128>(next_lease - 1, (bound - next) / step);
      save({static_cast<int64_t>(next + further * step), true});
      leased = static_cast<int64_t>(further) + 1;
      next_lease = std::min(2 * next_lease, kLongestLease);
    }
    --leased;
    value = static_cast<int64_t>(next);
    position = {value, true};
  }
}

void Sequence::Set(SequencePosition position, std::string_view name, const Save& save) {
  if (position.value < definition_.min || position.value > definition_.max) {
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   "setval: value {} is out of bounds for sequence \"{}\" ({}..{})", position.value,
                   name, definition_.min, definition_.max);
  }
  const std::lock_guard lock(counter_->mutex);
  counter_->leased = 0;
  save(position);
  counter_->MoveTo(position);
}

void Sequence::Store(const Save& save) {
  const std::lock_guard lock(counter_->mutex);
  counter_->leased = 0;
  save(counter_->position);
}

void Sequence::Settle(const Save& save) {
  const std::lock_guard lock(counter_->mutex);
  if (std::exchange(counter_->leased, 0) > 0) save(counter_->position);
}

}  // namespace threescore
