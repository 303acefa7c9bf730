// A sequence's counter. It stands outside transactions: all catalog versions share one, and no
// rollback gives a value back. Values are leased in growing ranges, and the end of a range is
// durable before its first value is handed out, so a crash leaves a gap but never a repeat.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <tuple>

#include "engine/types/type.h"

namespace threescore {

struct SequenceDefinition {
  Oid counter = 0;  // Names the stored position. A restart takes a new one, so it can roll back.
  int64_t start = 1, increment = 1, min = 1, max = INT64_MAX;
  bool cycle = false;

  static auto Fields(auto& self) {
    return std::tie(self.counter, self.start, self.increment, self.min, self.max, self.cycle);
  }
};

struct SequencePosition {
  int64_t value = 0;
  bool used = false;  // Otherwise `value` is the next one.
};

// Thread safe. `name` is for errors.
class Sequence {
 public:
  // Makes a position durable.
  using Save = std::function<void(SequencePosition)>;

  explicit Sequence(const SequenceDefinition& definition)
      : Sequence(definition, {definition.start}) {}
  Sequence(const SequenceDefinition& definition, SequencePosition position)
      : definition_(definition), position_(position) {}

  const SequenceDefinition& definition() const { return definition_; }

  // Throws 2200H at the end of one that does not cycle.
  void Next(std::span<int64_t> values, std::string_view name, const Save& save);
  // Throws 22003 for a value out of bounds.
  void Set(SequencePosition position, std::string_view name, const Save& save);
  // Gives back the rest of the lease, so that a clean restart leaves no gap.
  void Settle(const Save& save);

 private:
  static constexpr int64_t kFirstLease = 32, kLongestLease = 1 << 20;

  const SequenceDefinition definition_;
  std::mutex mutex_;
  SequencePosition position_;
  int64_t leased_ = 0;  // How many more values the stored position covers.
  int64_t next_lease_ = kFirstLease;
};

}  // namespace threescore
