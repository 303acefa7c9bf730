#include "engine/catalog/references.h"

#include <algorithm>
#include <map>

namespace threescore {

bool IsIndexOf(const Relation& relation, const Relation& table) {
  return relation.kind == RelationKind::kIndex && relation.dependencies.front() == table.oid;
}

const Relation& TableOfIndex(const Relation& index, const Database& database) {
  return *database.relations.Find(index.dependencies.front());
}

std::vector<KeyReference> ReferencesTo(const Relation& parent, const Database& database) {
  std::map<Oid, KeyReference> by_oid;
  const auto add = [&](const Relation& child) {
    for (const ForeignKey& key : child.rules.foreign_keys) {
      if (key.parent == parent.oid) by_oid.emplace(key.oid, KeyReference{child, key});
    }
  };
  add(parent);
  if (const std::vector<Oid>* users = database.dependents.Find(parent.oid)) {
    for (const Oid user : *users) add(*database.relations.Find(user));
  }
  std::vector<KeyReference> references;
  references.reserve(by_oid.size());
  for (const auto& [oid, reference] : by_oid) references.push_back(reference);
  return references;
}

bool Overlap(const std::vector<FieldId>& a, const std::vector<FieldId>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace threescore
