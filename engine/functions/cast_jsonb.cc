// The kernel of cast_kernels.h for the casts from jsonb to boolean and the numbers.
#include "engine/functions/cast.h"
#include "engine/functions/cast_kernels.h"
#include "engine/functions/json/json_support.h"
#include "engine/vector/wire_form.h"

namespace threescore::casts {

Vector FromJsonb(const Call& call) {
  const Type& to = call.result_type;
  const bool to_bool = to.id == TypeId::kBool;
  JsonResults texts(call, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    const Jsonb value(StringAt(call.arguments[0], row));
    if (!IsNullRow(call, row) &&
        value.kind() != (to_bool ? JsonKind::kBoolean : JsonKind::kNumber)) {
      ThrowJsonMisuse("cannot cast jsonb {} to type {}",
                      value.kind() == JsonKind::kNumber ? "numeric" : JsonKindName(value.kind()),
                      InfoOf(to.id).sql_name);
    }
    texts.Add<true>(IsNullRow(call, row) ? std::nullopt : std::optional(value));
  }
  const Type from = to_bool ? TypeId::kBool : TypeId::kNumeric;
  const Vector read = FromText(from, texts.Finish(), call.environment.format);
  return CastFunction(from, to, CastContext::kExplicit)
      .run({{&read, 1}, {&from, 1}, to, call.rows, call.nulls, call.environment, call.cache});
}

}  // namespace threescore::casts
