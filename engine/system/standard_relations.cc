// The views of information_schema that tell of schemas, tables and columns.
#include <algorithm>

#include "engine/system/definition.h"
#include "engine/system/definition_text.h"
#include "engine/system/relation_facts.h"
#include "engine/system/type_facts.h"
#include "engine/types/collation.h"
#include "engine/types/interval_typmod.h"
#include "engine/types/type_definition.h"

namespace threescore {
namespace {

using enum TypeId;

const char* YesOrNo(bool yes) { return yes ? "YES" : "NO"; }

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

RuleFacts FactsOf(const ColumnRule* rule, const Relation& table, const SystemContext& context) {
  using enum ColumnRule::Kind;
  if (rule == nullptr) return {};
  if (rule->kind == kDefault)
    return {.default_value = ExpressionText(rule->value, table, PrintingIn(context))};
  if (rule->kind == kGenerated)
    return {.generation = ExpressionText(rule->value, table, PrintingIn(context))};
  const SequenceDefinition& sequence =
      context.catalog.FindRelation(rule->value.relations[0].oid)->sequence->definition();
  return {.identity = rule->kind == kIdentityAlways ? "ALWAYS" : "BY DEFAULT",
          .start = std::to_string(sequence.start),
          .increment = std::to_string(sequence.increment),
          .max = std::to_string(sequence.max),
          .min = std::to_string(sequence.min),
          .cycles = sequence.cycle};
}

void FillColumns(const SystemContext& context, SystemRows& rows) {
  const CatalogView& catalog = context.catalog;
  const Database& database = catalog.database();
  database.relations.ForEach([&](const Relation& relation) {
    if (!IsListed(relation, catalog)) return;
    for (const Field& column : relation.columns) {
      const StandardTypeFacts facts = StandardFactsOf(column.type);
      const RuleFacts rule = FactsOf(relation.rules.For(column.id), relation, context);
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

void FillSchemata(const SystemContext& context, SystemRows& rows) {
  const CatalogView& catalog = context.catalog;
  catalog.database().schemas.ForEach([&](const Schema& schema) {
    rows.Add({{"catalog_name", catalog.database().name},
              {"schema_name", schema.name},
              {"schema_owner", catalog.catalog().roles.Find(schema.owner)->name}});
  });
}

void FillTables(const SystemContext& context, SystemRows& rows) {
  const CatalogView& catalog = context.catalog;
  const Database& database = catalog.database();
  database.relations.ForEach([&](const Relation& relation) {
    if (!IsListed(relation, catalog)) return;
    rows.Add({{"table_catalog", database.name},
              {"table_schema", database.schemas.Find(relation.schema)->name},
              {"table_name", relation.name},
              {"table_type", IsTemporary(relation, catalog) ? "LOCAL TEMPORARY"
                             : KindLetter(relation) == 'v'  ? "VIEW"
                                                            : "BASE TABLE"},
              {"is_insertable_into", YesOrNo(relation.kind == RelationKind::kTable)}});
  });
}

}  // namespace

std::vector<SystemTable> StandardRelationTables() {
  return {{.name = "information_schema.columns", .fill = FillColumns},
          {.name = "information_schema.schemata", .fill = FillSchemata},
          {.name = "information_schema.tables", .fill = FillTables}};
}

}  // namespace threescore
