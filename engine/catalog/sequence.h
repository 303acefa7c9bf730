// A sequence's counter. It stands outside transactions: all catalog versions share one, and no
// rollback gives a value back. Values are leased in growing ranges, and the end of a range is
// durable before its first value is handed out, so a crash leaves a gap but never a repeat.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>

#include "engine/types/type.h"

namespace threescore {

struct SequenceDefinition {
  Oid counter = 0;  // Names the stored position. A restart takes a new one, so it can roll back.
  int64_t start = 1, increment = 1, min = 1, max = INT64_MAX;
  bool cycle = false;
  TypeId type = TypeId::kInt8;
  int64_t cache =
      1;  // Sessions share one lease, so it only matters to ast::kUnorderedIdentityCache.

  static auto Fields(auto& self) {
    return std::tie(self.counter, self.start, self.increment, self.min, self.max, self.cycle,
                    self.type, self.cache);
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
  Sequence(const SequenceDefinition& definition, SequencePosition position);
  // Shares the position of `before`, from which others may draw until the change is committed.
  Sequence(const SequenceDefinition& definition, const Sequence& before)
      : definition_(definition), counter_(before.counter_) {}

  const SequenceDefinition& definition() const { return definition_; }
  SequencePosition position() const;

  // Throws 2200H at the end of one that does not cycle.
  void Next(std::span<int64_t> values, std::string_view name, const Save& save);
  // Throws 22003 for a value out of bounds.
  void Set(SequencePosition position, std::string_view name, const Save& save);
  // Gives back the rest of the lease, and stores the exact position.
  void Store(const Save& save);
  // The same if there is a lease, so that a clean restart leaves no gap.
  void Settle(const Save& save);

 private:
  struct Counter;

  const SequenceDefinition definition_;
  const std::shared_ptr<Counter> counter_;
};

}  // namespace threescore
