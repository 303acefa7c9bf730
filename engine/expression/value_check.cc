#include "engine/expression/value_check.h"

#include <algorithm>

#include "engine/base/serial.h"
#include "engine/expression/evaluator.h"
#include "engine/functions/registry.h"
#include "engine/functions/value_check.h"
#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/masks.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

struct LoadedCheck {
  LoadedCheck(const ValueCheck& check, const Environment& environment)
      : child(check.child), evaluator({&check.test, 1}, {&check.column, 1}, environment) {}

  std::optional<size_t> child;
  Evaluator evaluator;
};

// A child may hold rows that no value has.
Vector LiveItems(const Vector& values, size_t child) {
  if (values.layout == Layout::kArray) return FlatElements(PackElements(values));
  const Vector records = Expand(values);
  const Vector& field = (*records.children)[child];
  if (records.nulls == nullptr) return field;
  const Mask present = AndNotMasks(FilledMask(records.size, true), records.nulls, records.size);
  return Take(field, Selection::FromMask(present, records.size));
}

}  // namespace

ExprPtr MakeChecked(ExprPtr value, const ValueCheck& check) {
  const bool needs_session = NeedsSession(*check.test);
  const auto overloads = FunctionRegistry::Get().Scalars(kValueCheckName);
  ByteWriter writer;
  writer.Write(check);
  Type type = value->type;
  return MakeCall(**std::ranges::find(overloads, needs_session, &ScalarFunction::needs_session),
                  {std::move(value), MakeConstant(Value(writer.Finish()), TypeId::kBytea)},
                  std::move(type));
}

Vector RunValueCheck(const Call& call) {
  if (call.cache == nullptr) {
    const auto check = ByteReader(StringAt(call.arguments[1], 0)).Read<ValueCheck>();
    call.cache = std::make_shared<LoadedCheck>(check, call.environment);
  }
  auto& check = *static_cast<LoadedCheck*>(call.cache.get());
  const Vector& values = call.arguments[0];
  Vector tested = check.child ? LiveItems(values, *check.child) : values;
  if (tested.size > 0) {
    Batch batch(tested.size);
    batch.AddColumn(std::move(tested));
    check.evaluator.Evaluate(batch);
  }
  return values;
}

}  // namespace threescore
