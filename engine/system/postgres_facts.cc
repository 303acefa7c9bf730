#include "engine/system/postgres_facts.h"

namespace threescore::postgres {

std::span<const RelationFacts> CatalogRelations() {
  static constexpr RelationFacts kList[] = {
#include "engine/system/postgres/pg_catalog.inc"
  };
  return kList;
}

std::span<const RelationFacts> InformationSchemaRelations() {
  static constexpr RelationFacts kList[] = {
#include "engine/system/postgres/information_schema.inc"
  };
  return kList;
}

std::span<const TypeRow> Types() {
  static constexpr TypeRow kList[] = {
#include "engine/system/postgres/types.inc"
  };
  return kList;
}

std::span<const FunctionFacts> Functions() {
  static constexpr FunctionFacts kList[] = {
#include "engine/system/postgres/functions.inc"
  };
  return kList;
}

std::span<const OperatorFacts> Operators() {
  static constexpr OperatorFacts kList[] = {
#include "engine/system/postgres/operators.inc"
  };
  return kList;
}

std::span<const CastFacts> Casts() {
  static constexpr CastFacts kList[] = {
#include "engine/system/postgres/casts.inc"
  };
  return kList;
}

std::span<const OperatorClassFacts> OperatorClasses() {
  static constexpr OperatorClassFacts kList[] = {
#include "engine/system/postgres/operator_classes.inc"
  };
  return kList;
}

std::span<const AbbreviationFacts> ZoneAbbreviations() {
  static constexpr AbbreviationFacts kList[] = {
#include "engine/system/postgres/zone_abbreviations.inc"
  };
  return kList;
}

std::span<const AccessMethodFacts> IndexMethods() {
  static constexpr AccessMethodFacts kList[] = {{403, "btree", 330}, {405, "hash", 331},
                                                {783, "gist", 332},  {2742, "gin", 333},
                                                {3580, "brin", 335}, {4000, "spgist", 334}};
  return kList;
}

const RelationFacts* FindRelation(Oid oid) {
  if (oid > InformationSchemaRelations().back().oid) return nullptr;
  const RelationFacts* found = Find(CatalogRelations(), oid);
  return found != nullptr ? found : Find(InformationSchemaRelations(), oid);
}

const RelationFacts* FindRelationOfType(Oid type) {
  for (const auto list : {CatalogRelations(), InformationSchemaRelations()}) {
    for (const RelationFacts& facts : list) {
      if (type == facts.row_type || type == facts.row_array_type) return &facts;
    }
  }
  return nullptr;
}

}  // namespace threescore::postgres
