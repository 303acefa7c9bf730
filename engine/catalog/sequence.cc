#include "engine/catalog/sequence.h"

#include <algorithm>

#include "engine/base/error.h"

namespace threescore {

void Sequence::Next(std::span<int64_t> values, std::string_view name, const Save& save) {
  const int64_t step = definition_.increment;
  const int64_t bound = step > 0 ? definition_.max : definition_.min;
  const std::lock_guard lock(mutex_);
  for (int64_t& value : values) {
    __int128 next = __int128{position_.value} + (position_.used ? step : 0);
    if (leased_ == 0) {
      if (step > 0 ? next > bound : next < bound) {
        if (!definition_.cycle) {
          throw SqlError(SqlState::kSequenceGeneratorLimitExceeded,
                         "nextval: reached {} value of sequence \"{}\" ({})",
                         step > 0 ? "maximum" : "minimum", name, bound);
        }
        next = step > 0 ? definition_.min : definition_.max;
      }
      const __int128 further = std::min<__int128>(next_lease_ - 1, (bound - next) / step);
      save({static_cast<int64_t>(next + further * step), true});
      leased_ = static_cast<int64_t>(further) + 1;
      next_lease_ = std::min(2 * next_lease_, kLongestLease);
    }
    --leased_;
    value = static_cast<int64_t>(next);
    position_ = {value, true};
  }
}

void Sequence::Set(SequencePosition position, std::string_view name, const Save& save) {
  if (position.value < definition_.min || position.value > definition_.max) {
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   "setval: value {} is out of bounds for sequence \"{}\" ({}..{})", position.value,
                   name, definition_.min, definition_.max);
  }
  const std::lock_guard lock(mutex_);
  leased_ = 0;
  save(position);
  position_ = position;
}

void Sequence::Settle(const Save& save) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(leased_, 0) > 0) save(position_);
}

}  // namespace threescore
