// Reading and replacing the fields of records. A field's number, from 0, is a constant.
#include "engine/functions/rowwise.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// A record's fields do not know that it is constant, or NULL.
Vector FieldOf(const Vector& records, size_t index) {
  return WithNulls((*Expand(records).children)[index], NullRows(records));
}

Vector SelectField(const Call& call) {
  return FieldOf(call.arguments[0], IntegerAt(call.arguments[1], 0));
}

// The other fields of a NULL record are NULL.
Vector SetField(const Call& call) {
  const Vector records = Expand(call.arguments[0]);
  auto fields = std::make_shared<std::vector<Vector>>();
  for (size_t i = 0; i < records.children->size(); ++i) fields->push_back(FieldOf(records, i));
  (*fields)[IntegerAt(call.arguments[2], 0)] = Expand(call.arguments[1]);
  return {.layout = Layout::kRecord, .size = call.rows, .children = std::move(fields)};
}

// IS NULL holds if it is NULL or all its fields are, and IS NOT NULL if neither it nor any is.
template <bool kNull>
Vector TestFields(const Call& call) {
  const Vector records = Expand(call.arguments[0]);
  const Mask all = FilledMask(call.rows, true);
  Mask failing = kNull ? nullptr : records.nulls;
  for (size_t i = 0; i < records.children->size(); ++i) {
    const Mask nulls = NullRows(FieldOf(records, i));
    failing = OrMasks(failing, kNull ? AndNotMasks(all, nulls, call.rows) : nulls, call.rows);
  }
  return failing != nullptr ? BoolsFromMask(NotMask(failing.get(), call.rows), call.rows)
                            : ConstantBool(true, call.rows);
}

}  // namespace

void RegisterRecordFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kSyntax = kInternal | kNeverFails;
  AddScalars(registry,
             {
                 {"field", {kRecord, kInt8}, kAny, SelectField, kSyntax},
                 {"set_field", {kRecord, kAny, kInt8}, kRecord, SetField, kSyntax | kSeesNulls},
                 {"all_fields_null", {kRecord}, kBool, TestFields<true>, kSyntax | kSeesNulls},
                 {"no_field_null", {kRecord}, kBool, TestFields<false>, kSyntax | kSeesNulls},
             });
}

}  // namespace threescore
