#include "engine/system/updatable_columns.h"

#include "engine/binder/updatable_view.h"
#include "engine/system/system_tables.h"

namespace threescore {
namespace {

// False if the binder refuses.
bool Binds(const auto& bind) {
  try {
    bind();
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

Updatable ThroughView(const Relation& view, const CatalogView& catalog) {
  const CatalogView as_superuser = catalog.AsUser(kFirstRoleOid);
  Environment environment;
  environment.format.names = NamesIn(catalog);
  const Cancellation cancellation;
  const BindContext context{as_superuser, environment, cancellation};
  binder::Binding binding(context);
  const ast::QualifiedName name{.name = view.name};
  Updatable updatable;
  updatable.deletes = Binds([&] {
    const binder::UpdatableView through(binding, view, name, "DELETE");
    for (const Field& column : view.columns) {
      if (Binds([&] { through.InTable({.name = column.name}); }))
        updatable.columns.push_back(column.id);
    }
  });
  return updatable;
}

}  // namespace

Updatable UpdatableColumns(const Relation& relation, const CatalogView& catalog) {
  if (relation.kind == RelationKind::kView) return ThroughView(relation, catalog);
  if (relation.kind != RelationKind::kTable) return {};
  Updatable updatable{.deletes = true};
  for (const Field& column : relation.columns) updatable.columns.push_back(column.id);
  return updatable;
}

}  // namespace threescore
