// Functions about types: the labels of an enum, an expression's type and collation, and the growth
// of a composite type.
#include "engine/functions/rowwise.h"
#include "engine/functions/value_check.h"
#include "engine/types/collation.h"
#include "engine/types/enum_labels.h"
#include "engine/types/identifier.h"
#include "engine/vector/arrays.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

template <bool Last>
int64_t EndOfEnum(const Call& call) {
  const TypeDefinition& type = *call.argument_types[0].definition;
  if (!type.labels.empty()) return (Last ? type.labels.back() : type.labels.front()).id;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState, "enum {} contains no values",
                 type.sql_name);
}

// NULL leaves an end open.
Value EnumRange(const Call& call, const Value& first, const Value& last) {
  const Type& type = call.argument_types[0];
  const std::vector<EnumLabel>& labels = type.definition->labels;
  const size_t end = last.is_null() ? labels.size() : EnumRank(type, last.integer()) + 1;
  std::vector<Value> ids;
  for (size_t rank = first.is_null() ? 0 : EnumRank(type, first.integer()); rank < end; ++rank) {
    ids.emplace_back(int64_t{labels[rank].id});
  }
  return Value(std::move(ids));
}

Vector WholeEnum(const Call& call) {
  return Vector::Constant(call.result_type, EnumRange(call, {}, {}), call.rows);
}

Vector TypeOf(const Call& call) {
  return Vector::Constant(call.result_type, Value(int64_t{call.argument_types[0].oid()}),
                          call.rows);
}

Value CollationName(const Call& call) {
  const Type& type = call.argument_types[0];
  if (type.id == TypeId::kUnknown || type.collation_source == CollationSource::kConflict) return {};
  if (!IsCollatable(type)) {
    throw SqlError(SqlState::kDatatypeMismatch, "collations are not supported by type {}",
                   type.Unconstrained().ToString());
  }
  const char* const implied = type.id == TypeId::kName ? "C" : "default";
  return Value(QuoteIdentifier(CollationOf(type) ? CollationOf(type)->name : implied));
}

// Gives records, however deep in `values`, the further fields that `to` has, as NULLs.
Vector WithAddedFields(const Vector& values, const Type& to) {
  if (to.id == TypeId::kArray)
    return WithElements(values, WithAddedFields(FlatElements(values), to.element()));
  if (to.id != TypeId::kRecord) return values;
  Vector records = Expand(values);
  auto fields = std::make_shared<std::vector<Vector>>();
  for (const Type& type : *to.children) {
    fields->push_back(fields->size() < records.children->size()
                          ? WithAddedFields((*records.children)[fields->size()], type)
                          : Expand(Vector::Constant(type, {}, records.size)));
  }
  records.children = std::move(fields);
  return records;
}

Vector AddFields(const Call& call) { return WithAddedFields(call.arguments[0], call.result_type); }

}  // namespace

void RegisterTypeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kReadsType = kSeesNulls | kStable;
  AddScalars(
      registry,
      {
          {"add_fields", {kAny}, kAny, AddFields, kNeverFails | kInternal},
          {"enum_first", {kEnum}, kEnum, Rowwise<EndOfEnum<false>>, kReadsType},
          {"enum_last", {kEnum}, kEnum, Rowwise<EndOfEnum<true>>, kReadsType},
          {"enum_range", {kEnum}, kArray, WholeEnum, kReadsType | kNeverFails},
          {"enum_range", {kEnum, kEnum}, kArray, Rowwise<EnumRange>, kReadsType | kNeverFails},
          {"pg_typeof", {kAny}, kRegtype, TypeOf, kReadsType | kNeverFails},
          {"pg_collation_for", {kAny}, kText, Rowwise<CollationName>, kReadsType | kNeedsSession},
      });
  for (const int place : {0, +kNeedsSession}) {
    AddScalars(registry, {{kValueCheckName,
                           {kAnyElement, kBytea},
                           kAnyElement,
                           nullptr,
                           kSeesNulls | kStable | kInternal | place}});
  }
}

}  // namespace threescore
