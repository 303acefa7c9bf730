// The accumulators behind the aggregates, and what they share.
#pragma once

#include <bit>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "engine/functions/function.h"
#include "engine/functions/groups.h"
#include "engine/functions/registry.h"
#include "engine/types/limits.h"

namespace threescore {

using AccumulatorPtr = std::unique_ptr<Accumulator>;

// Of rows, or of those whose argument is not NULL.
AccumulatorPtr MakeCount(std::span<const Type> types);

// Of integers or numerics.
enum class SumResult : uint8_t { kNumeric, kBigint, kBigintOrZero };
AccumulatorPtr MakeExactSum(SumResult result);
AccumulatorPtr MakeSumOfSquares(std::span<const Type> types);

// Rounds each step to the precision of `result`.
AccumulatorPtr MakeFloatSum(TypeId result);
// Throws 22003 if finite numbers give an infinite sum.
inline double AddToSum(double sum, double value, bool single_precision) {
  const double next = single_precision ? static_cast<float>(sum + value) : sum + value;
  if (std::isinf(next) && !std::isinf(sum) && !std::isinf(value)) ThrowFloatOverflow();
  return next;
}
AccumulatorPtr MakeIntervalSum(std::span<const Type> types);

AccumulatorPtr MakeExtreme(const Type& type, bool least);

struct Spread {
  bool of_sample, square_root;
};

AccumulatorPtr MakeStringAgg(std::span<const Type> types);

void RegisterFloatStatistics(FunctionRegistry& registry);
void RegisterBitwiseAggregates(FunctionRegistry& registry);
void RegisterOrderedSetAggregates(FunctionRegistry& registry);
void RegisterApproxCountDistinct(FunctionRegistry& registry);

// Adds an aggregate that `finish` computes from the results of `parts`.
AggregateFunction& AddComposite(FunctionRegistry& registry, Signature signature,
                                std::vector<AggregateFunction::Part> parts,
                                Vector (*finish)(const Call&));
// Runs the finishing step of such an aggregate.
Vector FinishParts(const AggregateFunction& function, std::span<const Vector> parts,
                   const Environment& environment);

// An accumulator of one argument, which sees no row in which that is NULL.
class StrictAccumulator : public Accumulator {
 public:
  void Update(std::span<const Vector> arguments, const Groups& groups) final;

 protected:
  // `values` has at least one row and no NULLs, and is not constant.
  virtual void Add(const Vector& values, const Groups& groups) = 0;
};

// An integer in SQL's order of floats that, unlike FloatOrderKey, tells -0 from 0; and back.
inline int64_t ReversibleFloatKey(double real) {
  const auto bits = std::bit_cast<int64_t>(real);
  return std::isnan(real) ? INT64_MAX : bits ^ (bits >> 63 & INT64_MAX);
}
inline double FloatOfKey(int64_t key) {
  return std::bit_cast<double>(key ^ (key >> 63 & INT64_MAX));
}

// A narrow copy, with exact bounds.
Vector CopyIntegers(std::span<const int64_t> integers);

// NULL for each group whose byte is 0; unset if there is none.
std::shared_ptr<uint8_t> NullsWhereZero(std::span<const uint8_t> seen);

// Sets the byte of each group that has rows.
void MarkGroups(const Groups& groups, uint8_t mark, uint8_t* marks);
// The same, but quick once all have it. `marked` counts the first groups that are known to.
void MarkNewGroups(const Groups& groups, uint8_t mark, std::span<uint8_t> marks, size_t& marked);

template <typename... T>
size_t CapacityBytes(const std::vector<T>&... states) {
  return ((states.capacity() * sizeof(T)) + ...);
}

}  // namespace threescore
