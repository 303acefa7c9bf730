#include "engine/functions/rowwise.h"

#include "engine/types/limits.h"
#include "engine/vector/transform.h"

namespace threescore {

ScalarFunction& AddScalar(FunctionRegistry& registry, std::string_view name,
                          std::vector<Type> arguments, Type result, Vector (*run)(const Call& call),
                          int traits) {
  const auto has = [&](FunctionTraits trait) { return (traits & trait) != 0; };
  ScalarFunction function;
  function.name = name;
  function.arguments = std::move(arguments);
  function.result = std::move(result);
  function.variadic = has(kVariadic);
  function.internal = has(kInternal);
  function.run = run;
  if (has(kStable)) function.volatility = Volatility::kStable;
  if (has(kVolatile)) function.volatility = Volatility::kVolatile;
  function.strict = !has(kSeesNulls);
  function.can_fail = !has(kNeverFails);
  function.needs_session = has(kNeedsSession);
  return registry.Add(std::move(function));
}

void AddScalars(FunctionRegistry& registry, std::initializer_list<ScalarDefinition> definitions) {
  for (const ScalarDefinition& each : definitions) {
    AddScalar(registry, each.name, {each.arguments.begin(), each.arguments.end()}, each.result,
              each.run, each.traits);
  }
}

Vector AllocateLike(const Vector& input, Layout layout) {
  Vector result = Vector::Allocate(layout, SlotCount(input));
  result.constant = input.constant;
  result.size = input.size;
  return result;
}

Vector FinishIntegers(const Call& call, const Vector& integers) {
  Vector narrow = Narrow(integers);
  const TypeId type = call.result_type.id;
  if (narrow.bounds.min < MinOf(type) || narrow.bounds.max > MaxOf(type)) ThrowOutOfRange(type);
  return narrow;
}

std::string_view EmptyString() {
  static constexpr char kSlack[kBufferSlackBytes] = {};
  return kSlack;
}

namespace rowwise {

Vector Widen(const Vector& integers) { return ConvertWidth(integers, Layout::kInt64); }

std::shared_ptr<const void> HeapOfArguments(const Call& call) {
  std::vector<std::shared_ptr<const void>> heaps;
  for (const Vector& argument : call.arguments) {
    if (argument.heap != nullptr) heaps.push_back(argument.heap);
  }
  if (heaps.size() == 1) return heaps[0];
  return std::make_shared<decltype(heaps)>(std::move(heaps));
}

Argument<Value>::Argument(Dealer& dealer)
    : vector_(dealer.call.arguments[dealer.next]), type_(dealer.call.argument_types[dealer.next]) {
  ++dealer.next;
  if (vector_.constant) value_ = vector_.ValueAt(type_, 0);
}

const Value& Argument<Value>::At(size_t row) {
  if (!vector_.constant) value_ = vector_.ValueAt(type_, row);
  return value_;
}

Results<Value>::Results(size_t rows) : values_(rows) {}
Results<Value>::~Results() = default;
void Results<Value>::Set(size_t row, Value value) { values_[row] = std::move(value); }

Vector Results<Value>::Finish(const Call& call) {
  return Vector::FromValues(call.result_type, values_);
}

}  // namespace rowwise
}  // namespace threescore
