#include "engine/commands/access/error_details.h"

#include <algorithm>

#include "engine/catalog/rights.h"

namespace threescore::commands {

bool MayShowValues(const Relation& table, std::span<const FieldId> fields,
                   const CatalogView& catalog, const SessionContext& session) {
  const Rights rights(catalog, session.settings.current()->user.oid);
  return std::ranges::all_of(fields,
                             [&](FieldId field) { return rights.ReadsEveryRow(table, field); });
}

void HideFailingRow(SqlError& error, std::span<const BoundTarget> targets,
                    const CatalogView& catalog) {
  const auto is_hidden = [&](const BoundTarget& target) {
    const Relation* table = catalog.FindRelation(target.table->shape.oid);
    return table != nullptr && !Rights(catalog).ReadsEveryRow(*table);
  };
  if (error.detail().starts_with("Failing row") && std::ranges::any_of(targets, is_hidden))
    error.Detail("");
}

}  // namespace threescore::commands
