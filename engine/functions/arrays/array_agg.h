#pragma once

#include <vector>

#include "engine/functions/function.h"

namespace threescore {

// Keeps the values of one argument, and gives each group an array of its own, in their order, or
// NULL if it has none. Arrays are elements like any other, which SQL's arrays never are.
class GroupCollector final : public Accumulator {
 public:
  explicit GroupCollector(Type type) : type_(std::move(type)) {}

  void Update(std::span<const Vector> arguments, const Groups& groups) override;
  Vector Finish(size_t group_count) override;
  size_t MemoryBytes() const override { return bytes_ + groups_.capacity() * sizeof(uint32_t); }

 private:
  Type type_;
  std::vector<Vector> parts_;
  size_t bytes_ = 0;
  std::vector<uint32_t> groups_;  // Of each row.
};

}  // namespace threescore
