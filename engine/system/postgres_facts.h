// The oids, names and types of what PostgreSQL 15 has built in, from the lists in postgres/. They
// hold more than we have: built_ins.h picks. Each list is in the order of its oids.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "engine/types/type.h"

namespace threescore::postgres {

struct RelationFacts {
  Oid oid, row_type, row_array_type;
  char kind;
  bool shared;
  std::string_view name;
  std::string_view columns;  // Each as "name type", with a "!" after the type for NOT NULL.
};

struct TypeRow {
  Oid oid;
  std::string_view name;
  int length;
  bool by_value;
  char kind, category;
  bool preferred;
  char alignment, storage;
  Oid element, array, collation;
  Oid subscript, input, output, receive, send, modifier_input, modifier_output, analyze;
};

struct FunctionFacts {
  Oid oid;
  std::string_view name, argument_oids;
  Oid result;
  char volatility;
};

struct OperatorFacts {
  Oid oid;
  std::string_view name;
  Oid left, right, result, function, commutator, negator;
  bool merges, hashes;
};

struct CastFacts {
  Oid oid, source, target, function;
  char context, method;
};

struct OperatorClassFacts {
  Oid oid;
  std::string_view name;
  Oid method, type;
  bool is_default;
  Oid family;
  std::string_view family_name;
};

struct AccessMethodFacts {
  Oid oid;
  std::string_view name;
  Oid handler;
};

struct AbbreviationFacts {
  std::string_view name;
  bool is_daylight_saving;
};

std::span<const RelationFacts> CatalogRelations();
std::span<const RelationFacts> InformationSchemaRelations();
std::span<const TypeRow> Types();
std::span<const FunctionFacts> Functions();
std::span<const OperatorFacts> Operators();
std::span<const CastFacts> Casts();
std::span<const OperatorClassFacts> OperatorClasses();
std::span<const AccessMethodFacts> IndexMethods();
std::span<const AbbreviationFacts> ZoneAbbreviations();

// Null if it is not there.
template <typename List>
const auto* Find(const List& list, Oid oid) {
  const auto found = std::ranges::partition_point(list, [&](auto& each) { return each.oid < oid; });
  return found != list.end() && found->oid == oid ? &*found : nullptr;
}
// Of either schema.
const RelationFacts* FindRelation(Oid oid);
// The same by its row type, or the array of that.
const RelationFacts* FindRelationOfType(Oid type);

}  // namespace threescore::postgres
