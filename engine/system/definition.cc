#include "engine/system/definition.h"

#include "engine/base/error.h"
#include "engine/types/type_definition.h"

namespace threescore {

SystemColumn::SystemColumn(std::string_view name, Type type, Cell usual)
    : name(name), type(std::move(type)), usual(std::move(usual.value)) {}

SystemRows::SystemRows(const std::vector<SystemColumn>& columns)
    : columns_(columns), values_(columns.size()) {}

void SystemRows::Add(std::initializer_list<std::pair<std::string_view, Cell>> cells) {
  const auto* cell = cells.begin();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const bool given = cell != cells.end() && cell->first == columns_[i].name;
    values_[i].push_back(given ? (cell++)->second.value : columns_[i].usual);
  }
  CHECK(cell == cells.end());
}

Batch SystemRows::ToBatch() const {
  Batch batch(values_.front().size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    batch.AddColumn(Vector::FromValues(columns_[i].type, values_[i]));
  }
  return batch;
}

bool AppearsAsView(const Relation& relation) {
  // PostgreSQL numbers its catalogs by hand, below this, and the views over them from here on.
  constexpr Oid kFirstViewOid = 12000;
  return relation.kind == RelationKind::kView ||
         (relation.kind == RelationKind::kSystemTable && relation.oid >= kFirstViewOid);
}

bool IsTemporary(const Relation& relation, const CatalogView& catalog) {
  return catalog.database().schemas.Find(relation.schema)->is_temporary();
}

std::string CatalogNameOf(const Type& type) {
  if (const TypeDefinition* user = UserTypeOf(type)) return user->name;
  if (type.id == TypeId::kArray && type.children) return '_' + CatalogNameOf(type.element());
  return std::string(InfoOf(type.id).name);
}

}  // namespace threescore
