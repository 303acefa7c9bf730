// Stored SQL and privileges as the columns of system tables show it.
#pragma once

#include "engine/catalog/acl_lookup.h"
#include "engine/catalog/privilege_names.h"
#include "engine/system/definition.h"
#include "engine/system/definition_text.h"

namespace threescore {

// NULL for a system view, which is not made of SQL.
inline Cell ViewDefinition(const Relation& view, const SystemContext& context) {
  return view.definition.empty() ? Cell() : ViewText(view, PrintingIn(context)) + ';';
}

inline Cell AclCell(const Acl* acl, const Catalog& catalog) {
  if (acl == nullptr) return {};
  std::vector<std::string> items;
  items.reserve(acl->size());
  for (const AclItem& item : *acl) items.push_back(AclItemText(item, catalog));
  return items;
}
inline Cell AclCell(const Securable& object, const CatalogView& catalog, FieldId column = 0) {
  return AclCell(AclOf(object, catalog.database(), column), catalog.catalog());
}

}  // namespace threescore
