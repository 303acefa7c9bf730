// The functions of information_schema, which some drivers call.
#include <algorithm>

#include "engine/functions/row_generators.h"
#include "engine/system/definition.h"
#include "engine/system/relation_facts.h"
#include "engine/system/standard.h"
#include "engine/system/type_facts.h"

namespace threescore {
namespace {

using enum TypeId;

// Each element with its place, from 1.
std::unique_ptr<RowGenerator> ExpandArray(const Call& call) {
  std::vector<uint32_t> counts(call.rows);
  std::vector<Value> records;
  for (size_t row = 0; row < call.rows; ++row) {
    if (IsNullRow(call, row)) continue;
    const Value array = call.arguments[0].ValueAt(call.argument_types[0], row);
    for (const Value& item : array.items()) records.push_back(Record({item, ++counts[row]}));
  }
  return GenerateAll(counts, Vector::FromValues(call.result_type, records));
}

std::optional<int64_t> IndexPosition(const CatalogView& catalog, int64_t oid, int64_t column) {
  const Relation* relation = catalog.FindRelation(oid);
  if (relation == nullptr || relation->kind != RelationKind::kIndex) return std::nullopt;
  const std::vector<FieldId> fields = IndexedFields(IndexOf(*relation, catalog.database()).index);
  const auto found = std::ranges::find(fields, column);
  return found != fields.end() ? std::optional(found - fields.begin() + 1) : std::nullopt;
}

const Value& FieldNamed(std::string_view name, const Type& type, const Value& row) {
  for (size_t i = 0; i < type.children->size(); ++i) {
    if (type.field_name(i) == name &&
        (*type.children)[i].representation() == Representation::kInteger)
      return row.items()[i];
  }
  throw SqlError(SqlState::kUndefinedFunction,
                 "the arguments must be rows of pg_attribute and pg_type");
}

// Of a column, or of its domain's base type.
template <bool Typmod>
Value TrueType(const Call& call, const Value& attribute, const Value& type) {
  const Value& kind = FieldNamed("typtype", call.argument_types[1], type);
  return !kind.is_null() && kind.integer() == 'd'
             ? FieldNamed(Typmod ? "typtypmod" : "typbasetype", call.argument_types[1], type)
             : FieldNamed(Typmod ? "atttypmod" : "atttypid", call.argument_types[0], attribute);
}

std::string NameWithOid(std::string_view name, int64_t oid) { return SpecificName(name, oid); }

template <auto Member>
Value FactOf(int64_t oid, int64_t typmod) {
  const std::optional<Type> type = TypeWithTypmod(oid, typmod);
  return type ? Cell(StandardFactsOf(*type).*Member).value : Value();
}

}  // namespace

void RegisterStandardFunctions(FunctionRegistry& registry) {
  using Facts = StandardTypeFacts;
  registry.Add(TableFunction{
      {"_pg_expandarray", {kArray}, RecordOf({{"x", kAnyElement}, {"n", kInt4}})}, ExpandArray});
  AddScalars(
      registry,
      {
          {"_pg_index_position", {kOid, kInt2}, kInt4, Rowwise<IndexPosition>, kReadsCatalog},
          {"nameconcatoid", {kName, kOid}, kName, Rowwise<NameWithOid>},
          {"_pg_truetypid", {kRecord, kRecord}, kOid, Rowwise<TrueType<false>>},
          {"_pg_truetypmod", {kRecord, kRecord}, kInt4, Rowwise<TrueType<true>>},
          {"_pg_char_max_length", {kOid, kInt4}, kInt4, Rowwise<FactOf<&Facts::characters>>},
          {"_pg_char_octet_length", {kOid, kInt4}, kInt4, Rowwise<FactOf<&Facts::bytes>>},
          {"_pg_numeric_precision", {kOid, kInt4}, kInt4, Rowwise<FactOf<&Facts::precision>>},
          {"_pg_numeric_precision_radix", {kOid, kInt4}, kInt4, Rowwise<FactOf<&Facts::radix>>},
          {"_pg_numeric_scale", {kOid, kInt4}, kInt4, Rowwise<FactOf<&Facts::scale>>},
          {"_pg_datetime_precision",
           {kOid, kInt4},
           kInt4,
           Rowwise<FactOf<&Facts::seconds_precision>>},
          {"_pg_interval_type", {kOid, kInt4}, kText, Rowwise<FactOf<&Facts::interval_fields>>},
      });
}

}  // namespace threescore
