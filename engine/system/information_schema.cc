// The tables of information_schema. Their columns have the base types of PostgreSQL's domains,
// which is also what its clients are told.
#include <algorithm>
#include <cctype>

#include "engine/binder/deparse.h"
#include "engine/system/definition.h"
#include "engine/types/collation.h"
#include "engine/types/interval_typmod.h"
#include "engine/types/type_definition.h"

namespace threescore {
namespace {

using enum TypeId;

constexpr int kMaxCharacterBytes = 4;
constexpr int kMaxStringBytes = 1 << 30;
constexpr int kDefaultSecondsPrecision = 6;

const char* YesOrNo(bool yes) { return yes ? "YES" : "NO"; }

// What the standard tells of a type besides its name.
struct TypeFacts {
  std::optional<int> characters, bytes, precision, radix, scale, seconds_precision;
  std::optional<std::string> interval_fields;
};

// Such as "DAY TO SECOND(2)".
std::string IntervalFields(const Type& type) {
  std::string fields = type.ToString().substr(std::string_view("interval ").size());
  for (char& c : fields) c = std::toupper(c);
  return fields;
}

TypeFacts FactsOf(const Type& type) {
  const bool modified = type.typmod >= 0;
  const int bits = InfoOf(type.id).length * 8;
  if (IsInteger(type.id)) return {.precision = bits, .radix = 2, .scale = 0};
  if (IsFloat(type.id)) return {.precision = bits == 32 ? 24 : 53, .radix = 2};
  if (type.id == kNumeric) {
    if (!modified) return {.radix = 10};
    return {.precision = type.precision(), .radix = 10, .scale = type.scale()};
  }
  if (IsText(type.id) && type.id != kName) {
    if (!modified) return {.bytes = kMaxStringBytes};
    return {.characters = type.max_length(), .bytes = type.max_length() * kMaxCharacterBytes};
  }
  if (IsBitString(type.id) && modified) return {.characters = type.typmod};
  if (type.id == kDate) return {.seconds_precision = 0};
  if (InfoOf(type.id).category == 'D') {
    return {.seconds_precision = modified ? type.typmod : kDefaultSecondsPrecision};
  }
  if (type.id != kInterval) return {};
  const auto typmod = IntervalTypmod::Unpack(type.typmod);
  TypeFacts facts = {.seconds_precision = std::min(typmod.precision, kDefaultSecondsPrecision)};
  if (typmod.fields != IntervalTypmod::kAllFields) facts.interval_fields = IntervalFields(type);
  return facts;
}

// Leaves out all but tables and views, and what other sessions keep for themselves.
bool IsListed(const Relation& relation, const CatalogView& catalog) {
  if (relation.kind == RelationKind::kSequence || relation.kind >= RelationKind::kIndex)
    return false;
  return !IsTemporary(relation, catalog) ||
         catalog.database().schemas.Find(relation.schema) == catalog.FindSchema("pg_temp");
}

// What the standard tells of how a column is filled.
struct RuleFacts {
  Cell default_value, identity, start, increment, max, min, generation;
  bool cycles = false;
};

RuleFacts FactsOf(const ColumnRule* rule, const Relation& table, const CatalogView& catalog) {
  using enum ColumnRule::Kind;
  if (rule == nullptr) return {};
  if (rule->kind == kDefault)
    return {.default_value = ExpressionText(rule->value, table, {catalog})};
  if (rule->kind == kGenerated)
    return {.generation = ExpressionText(rule->value, table, {catalog})};
  const SequenceDefinition& sequence =
      catalog.FindRelation(rule->value.relations[0].oid)->sequence->definition();
  return {.identity = rule->kind == kIdentityAlways ? "ALWAYS" : "BY DEFAULT",
          .start = std::to_string(sequence.start),
          .increment = std::to_string(sequence.increment),
          .max = std::to_string(sequence.max),
          .min = std::to_string(sequence.min),
          .cycles = sequence.cycle};
}

void FillColumns(const CatalogView& catalog, SystemRows& rows) {
  const Database& database = catalog.database();
  database.relations.ForEach([&](const Relation& relation) {
    if (!IsListed(relation, catalog)) return;
    for (const Field& column : relation.columns) {
      const TypeFacts facts = FactsOf(column.type);
      const RuleFacts rule = FactsOf(relation.rules.For(column.id), relation, catalog);
      rows.Add(
          {{"table_catalog", database.name},
           {"table_schema", database.schemas.Find(relation.schema)->name},
           {"table_name", relation.name},
           {"column_name", column.name},
           {"ordinal_position", column.id},
           {"column_default", rule.default_value},
           {"is_nullable", YesOrNo(!column.not_null)},
           {"data_type", column.type.id == kArray ? "ARRAY"
                         : column.type.definition ? "USER-DEFINED"
                                                  : InfoOf(column.type.id).sql_name},
           {"character_maximum_length", facts.characters},
           {"character_octet_length", facts.bytes},
           {"numeric_precision", facts.precision},
           {"numeric_precision_radix", facts.radix},
           {"numeric_scale", facts.scale},
           {"datetime_precision", facts.seconds_precision},
           {"interval_type", facts.interval_fields},
           {"collation_name", CollationOf(column.type) ? CollationOf(column.type)->name : Cell()},
           {"domain_name", column.type.domain ? column.type.domain->name : Cell()},
           {"udt_catalog", database.name},
           {"udt_name", CatalogNameOf(column.type.WithoutDomain())},
           {"dtd_identifier", std::to_string(column.id)},
           {"is_identity", YesOrNo(!rule.identity.value.is_null())},
           {"identity_generation", rule.identity},
           {"identity_start", rule.start},
           {"identity_increment", rule.increment},
           {"identity_maximum", rule.max},
           {"identity_minimum", rule.min},
           {"identity_cycle", YesOrNo(rule.cycles)},
           {"is_generated", rule.generation.value.is_null() ? "NEVER" : "ALWAYS"},
           {"generation_expression", rule.generation},
           {"is_updatable", YesOrNo(relation.kind == RelationKind::kTable)}});
    }
  });
}

void FillSchemata(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().schemas.ForEach([&](const Schema& schema) {
    rows.Add({{"catalog_name", catalog.database().name},
              {"schema_name", schema.name},
              {"schema_owner", catalog.catalog().roles.Find(schema.owner)->name}});
  });
}

void FillTables(const CatalogView& catalog, SystemRows& rows) {
  const Database& database = catalog.database();
  database.relations.ForEach([&](const Relation& relation) {
    if (!IsListed(relation, catalog)) return;
    rows.Add({{"table_catalog", database.name},
              {"table_schema", database.schemas.Find(relation.schema)->name},
              {"table_name", relation.name},
              {"table_type", IsTemporary(relation, catalog) ? "LOCAL TEMPORARY"
                             : AppearsAsView(relation)      ? "VIEW"
                                                            : "BASE TABLE"},
              {"is_insertable_into", YesOrNo(relation.kind == RelationKind::kTable)}});
  });
}

}  // namespace

std::vector<SystemTable> InformationSchemaTables() {
  const Type yes_or_no = Type::Varchar(3);
  return {
      {13295,
       "columns",
       {{"table_catalog", kName},
        {"table_schema", kName},
        {"table_name", kName},
        {"column_name", kName},
        {"ordinal_position", kInt4},
        {"column_default", kVarchar},
        {"is_nullable", yes_or_no},
        {"data_type", kVarchar},
        {"character_maximum_length", kInt4},
        {"character_octet_length", kInt4},
        {"numeric_precision", kInt4},
        {"numeric_precision_radix", kInt4},
        {"numeric_scale", kInt4},
        {"datetime_precision", kInt4},
        {"interval_type", kVarchar},
        {"interval_precision", kInt4},
        {"character_set_catalog", kName},
        {"character_set_schema", kName},
        {"character_set_name", kName},
        {"collation_catalog", kName},
        {"collation_schema", kName},
        {"collation_name", kName},
        {"domain_catalog", kName},
        {"domain_schema", kName},
        {"domain_name", kName},
        {"udt_catalog", kName},
        {"udt_schema", kName, "pg_catalog"},
        {"udt_name", kName},
        {"scope_catalog", kName},
        {"scope_schema", kName},
        {"scope_name", kName},
        {"maximum_cardinality", kInt4},
        {"dtd_identifier", kName},
        {"is_self_referencing", yes_or_no, "NO"},
        {"is_identity", yes_or_no, "NO"},
        {"identity_generation", kVarchar},
        {"identity_start", kVarchar},
        {"identity_increment", kVarchar},
        {"identity_maximum", kVarchar},
        {"identity_minimum", kVarchar},
        {"identity_cycle", yes_or_no, "NO"},
        {"is_generated", kVarchar, "NEVER"},
        {"generation_expression", kVarchar},
        {"is_updatable", yes_or_no}},
       FillColumns},
      {13382,
       "schemata",
       {{"catalog_name", kName},
        {"schema_name", kName},
        {"schema_owner", kName},
        {"default_character_set_catalog", kName},
        {"default_character_set_schema", kName},
        {"default_character_set_name", kName},
        {"sql_path", kVarchar}},
       FillSchemata},
      {13425,
       "tables",
       {{"table_catalog", kName},
        {"table_schema", kName},
        {"table_name", kName},
        {"table_type", kVarchar},
        {"self_referencing_column_name", kName},
        {"reference_generation", kVarchar},
        {"user_defined_type_catalog", kName},
        {"user_defined_type_schema", kName},
        {"user_defined_type_name", kName},
        {"is_insertable_into", yes_or_no},
        {"is_typed", yes_or_no, "NO"},
        {"commit_action", kVarchar}},
       FillTables},
  };
}

}  // namespace threescore
