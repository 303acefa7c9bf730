#include "engine/catalog/table_keys.h"

#include <algorithm>
#include <set>

namespace threescore {

std::vector<FieldId> TableIndex::KeyFields() const {
  std::vector<FieldId> fields;
  for (const IndexKey& key : keys) {
    if (key.expression) return {};
    fields.push_back(key.field);
  }
  return fields;
}

std::vector<FieldId> TableIndex::DecidingFields() const {
  std::set<FieldId> fields;
  const auto add = [&](const std::optional<StoredExpression>& expression) {
    if (!expression) return;
    for (const auto& column : expression->columns) fields.insert(column.id);
  };
  for (const IndexKey& key : keys) {
    if (!key.expression) fields.insert(key.field);
    add(key.expression);
  }
  add(predicate);
  return {fields.begin(), fields.end()};
}

bool TableIndex::Uses(FieldId field) const {
  return std::ranges::count(DecidingFields(), field) + std::ranges::count(included, field) > 0;
}

std::vector<KeyColumns> IndexedColumns(const std::vector<TableIndex>& indexes) {
  std::vector<KeyColumns> all;
  const auto add = [&](KeyColumns columns) {
    const auto same =
        std::ranges::find_if(all, [&](const KeyColumns& other) { return other.SameAs(columns); });
    if (same == all.end()) return all.push_back(std::move(columns));
    same->only_for_lookups &= columns.only_for_lookups;
  };
  for (const TableIndex& index : indexes) {
    if (!index.enforced || index.method == "brin") continue;  // Zone maps do what BRIN does.
    if (std::vector<FieldId> fields = index.KeyFields(); !fields.empty()) {
      const bool checks = index.is_unique() && !index.predicate;
      add({std::move(fields), checks && index.nulls_not_distinct, !checks});
    }
    // A hash of several columns cannot be searched by the first alone, as a B-tree can.
    if (index.keys.size() > 1 && !index.keys[0].expression) {
      add({.fields = {index.keys[0].field}, .only_for_lookups = true});
    }
  }
  return all;
}

}  // namespace threescore
