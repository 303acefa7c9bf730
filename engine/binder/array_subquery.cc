#include "engine/binder/array_subquery.h"

#include "engine/binder/deferred.h"
#include "engine/functions/registry.h"

namespace threescore::binder {
namespace {

// A query's last steps keep the columns that it is sorted by.
std::vector<SortKey> OrderOf(const Plan& plan) {
  if (plan.As<Limit>() != nullptr) return OrderOf(*plan.inputs[0]);
  const auto* sort = plan.As<Sort>();
  return sort != nullptr ? sort->keys : std::vector<SortKey>();
}

}  // namespace

Column CollectIntoArray(Binding& binding, PlanPtr& plan, const Expr& value) {
  const bool stacks = value.type.id == TypeId::kArray;
  const Type type = stacks ? value.type.WithoutDomain() : Type::ArrayOf(value.type);
  const AggregateFunction& function = FunctionRegistry::Get().Aggregate(
      "array_agg", {stacks ? TypeId::kArray : TypeId::kAnyNonArray});
  const AggregateCall call{.column = binding.NewColumn(type, "array_agg"),
                           .function = function.id,
                           .arguments = {value.column},
                           .order = OrderOf(*plan)};
  plan = binding.Add(Aggregate{.calls = {call}}, {plan});
  Projection projection(binding, *plan, Projection::Repeats::kGetOwnColumn);
  Column array = projection.Add(
      MakeCoalesce({call.column.Ref(), MakeConstant(Value(std::vector<Value>()), type)}, type),
      "array");
  plan = projection.Finish(plan);
  return array;
}

}  // namespace threescore::binder
