// Aggregates that are computed from partial ones by a finishing step, as avg is from sum and count.
#include "engine/functions/aggregates/accumulators.h"
#include "engine/vector/booleans.h"

namespace threescore {
namespace {

class Composite final : public Accumulator {
 public:
  Composite(const AggregateFunction& function, std::span<const Type> types,
            const Environment& environment)
      : function_(function) {
    for (const auto& part : function.parts)
      parts_.push_back(part.partial->Start(types, environment));
  }

  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    for (const AccumulatorPtr& part : parts_) part->Update(arguments, groups);
  }

  Vector Finish(size_t group_count) override {
    std::vector<Vector> results;
    results.reserve(parts_.size());
    for (const AccumulatorPtr& part : parts_) results.push_back(part->Finish(group_count));
    return FinishParts(function_, results, *environment);
  }

  size_t MemoryBytes() const override {
    size_t bytes = 0;
    for (const AccumulatorPtr& part : parts_) bytes += part->MemoryBytes();
    return bytes;
  }

 private:
  const AggregateFunction& function_;
  std::vector<AccumulatorPtr> parts_;
};

}  // namespace

AccumulatorPtr AggregateFunction::Start(std::span<const Type> argument_types,
                                        const Environment& environment) const {
  AccumulatorPtr accumulator = finish != nullptr
                                   ? std::make_unique<Composite>(*this, argument_types, environment)
                                   : make(argument_types);
  accumulator->environment = &environment;
  return accumulator;
}

Vector FinishParts(const AggregateFunction& function, std::span<const Vector> parts,
                   const Environment& environment) {
  const ScalarFunction& finish = *function.finish;
  const size_t rows = parts[0].size;
  if (rows == 0) return Vector::FromValues(finish.result, {});
  Mask nulls;
  for (const Vector& part : parts) nulls = OrMasks(nulls, part.nulls, rows);
  std::shared_ptr<void> cache;
  return WithNulls(
      finish.run({parts, finish.arguments, finish.result, rows, nulls.get(), environment, cache}),
      nulls);
}

AggregateFunction& AddComposite(FunctionRegistry& registry, Signature signature,
                                std::vector<AggregateFunction::Part> parts,
                                Vector (*finish)(const Call&)) {
  ScalarFunction step{
      {.name = "finish_" + signature.name, .result = signature.result, .internal = true}, finish};
  for (const auto& part : parts) step.arguments.push_back(part.combine->result);
  return registry.Add(AggregateFunction{std::move(signature), nullptr, std::move(parts),
                                        &registry.Add(std::move(step))});
}

}  // namespace threescore
