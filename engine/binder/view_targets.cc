#include "engine/binder/view_targets.h"

#include <algorithm>
#include <set>

#include "engine/binder/collations.h"
#include "engine/binder/relations.h"
#include "engine/binder/stored_text.h"

namespace threescore {
namespace {

using binder::FrozenRelation;

// The column of `table` that is named like one of `old`, or null.
const Field* Namesake(const Relation& old, FieldId field, const Relation& table) {
  const auto before = std::ranges::find(old.columns, field, &Field::id);
  if (before == old.columns.end()) return nullptr;
  const auto after = std::ranges::find(table.columns, before->name, &Field::name);
  return after != table.columns.end() ? &*after : nullptr;
}

// Lets the view depend on `table` as it does on `old`.
void AddUses(Relation& view, const Relation& old, const Relation& table) {
  for (const ColumnUse& use : std::vector(view.used_columns)) {
    if (use.relation != old.oid) continue;
    const Field* column = Namesake(old, use.field, table);
    if (column == nullptr) {
      throw SqlError(SqlState::kUndefinedColumn, "column \"{}\" does not exist",
                     std::ranges::find(old.columns, use.field, &Field::id)->name);
    }
    view.used_columns.push_back({table.oid, column->id, column->type});
  }
  std::set<Oid> dependencies(view.dependencies.begin(), view.dependencies.end());
  dependencies.insert(table.oid);
  const bool uses_key = std::ranges::any_of(
      old.rules.indexes, [&](const TableIndex& key) { return dependencies.contains(key.oid); });
  for (const TableIndex& index : table.rules.indexes) {
    if (uses_key && index.kind == IndexKind::kPrimaryKey) dependencies.insert(index.oid);
  }
  view.dependencies.assign(dependencies.begin(), dependencies.end());
}

void DropUses(Relation& view, const Relation& old) {
  std::erase_if(view.used_columns, [&](const ColumnUse& use) { return use.relation == old.oid; });
  std::erase_if(view.dependencies,
                [&](Oid oid) { return oid == old.oid || old.rules.FindIndex(oid) != nullptr; });
}

}  // namespace

bool AwaitName(Relation& view, const Relation& table) {
  std::vector<FrozenRelation> relations = binder::FrozenRelationsOf(view.definition);
  bool changed = false;
  for (FrozenRelation& frozen : relations) {
    if (frozen.oid != table.oid || !frozen.awaited_name.empty()) continue;
    frozen.awaited_schema = table.schema;
    frozen.awaited_name = table.name;
    changed = true;
  }
  view.definition = binder::WithFrozenRelations(view.definition, relations);
  return changed;
}

std::optional<Relation> Retargeted(const Relation& view, const Relation& table,
                                   const BindContext& context) {
  if (view.definition.find(table.name) == std::string::npos) return std::nullopt;
  std::vector<FrozenRelation> relations = binder::FrozenRelationsOf(view.definition);
  std::optional<Relation> result;
  for (FrozenRelation& frozen : relations) {
    if (frozen.awaited_schema != table.schema || frozen.awaited_name != table.name) continue;
    if (!result) result = view;
    frozen.awaited_name.clear();
    if (frozen.oid == table.oid) continue;
    const Relation& old = *context.catalog.FindRelation(std::exchange(frozen.oid, table.oid));
    for (binder::FrozenColumn& column : frozen.columns) {
      const Field* namesake = Namesake(old, column.id, table);
      column.id = namesake != nullptr ? namesake->id : 0;
    }
    AddUses(*result, old, table);
    if (std::ranges::count(relations, old.oid, &FrozenRelation::oid) == 0) DropUses(*result, old);
  }
  if (!result) return std::nullopt;
  result->definition = binder::WithFrozenRelations(view.definition, relations);
  binder::Binding binding(context);
  const binder::BoundQuery query = binder::ExpandView(binding, *result);
  for (size_t i = 0; i < query.outputs.size(); ++i) {
    result->columns[i].type = binder::AsColumnType(query.outputs[i].value.type());
  }
  return result;
}

}  // namespace threescore
