#include "engine/catalog/table_rules.h"

#include <algorithm>
#include <set>

namespace threescore {

bool StoredExpression::Reads(FieldId field) const {
  return std::ranges::count(columns, field, &NamedColumn::id) > 0;
}

bool StoredExpression::Names(Oid relation) const {
  return std::ranges::count(relations, relation, &NamedRelation::oid) > 0;
}

Oid StoredExpression::OidOf(std::string_view schema, std::string_view name) const {
  const auto found = std::ranges::find_if(relations, [&](const NamedRelation& relation) {
    return relation.schema == schema && relation.name == name;
  });
  CHECK(found != relations.end());
  return found->oid;
}

const ColumnRule* TableRules::For(FieldId field) const {
  const auto rule = std::ranges::find(columns, field, &ColumnRule::field);
  return rule != columns.end() ? &*rule : nullptr;
}

bool TableRules::IsGenerated(FieldId field) const {
  const ColumnRule* rule = For(field);
  return rule != nullptr && rule->kind == ColumnRule::Kind::kGenerated;
}

const TableIndex* TableRules::FindIndex(Oid index) const {
  const auto found = std::ranges::find(indexes, index, &TableIndex::oid);
  return found != indexes.end() ? &*found : nullptr;
}

std::map<std::string, Oid> TableRules::Constraints() const {
  std::map<std::string, Oid> all;
  for (const CheckConstraint& check : checks) all[check.name] = check.oid;
  for (const ForeignKey& key : foreign_keys) all[key.name] = key.oid;
  for (const TableIndex& index : indexes) {
    if (index.is_constraint()) all[index.name] = index.constraint_oid;
  }
  return all;
}

bool TableRules::HasConstraint(const std::string& name) const {
  const auto is_it = [&](const TableIndex& key) { return key.is_constraint() && key.name == name; };
  return std::ranges::count(checks, name, &CheckConstraint::name) > 0 ||
         std::ranges::count(foreign_keys, name, &ForeignKey::name) > 0 ||
         std::ranges::any_of(indexes, is_it);
}

std::vector<Oid> TableRules::Dependencies() const {
  std::set<Oid> oids;
  const auto add = [&](const StoredExpression& expression) {
    for (const auto& relation : expression.relations) oids.insert(relation.oid);
  };
  for (const ColumnRule& rule : columns) add(rule.value);
  for (const CheckConstraint& check : checks) add(check.condition);
  for (const ForeignKey& key : foreign_keys) oids.insert(key.parent);
  return {oids.begin(), oids.end()};
}

}  // namespace threescore
