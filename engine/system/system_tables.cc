#include "engine/system/system_tables.h"

#include <map>

#include "engine/system/definition.h"

namespace threescore {
namespace {

struct Entry {
  Oid schema;
  SystemTable table;
};

const std::map<Oid, Entry>& Entries() {
  static const std::map<Oid, Entry> entries = [] {
    std::map<Oid, Entry> all;
    const auto add = [&](Oid schema, const std::vector<SystemTable>& tables) {
      for (const SystemTable& table : tables) all.emplace(table.oid, Entry{schema, table});
    };
    add(kPgCatalogOid, PgCatalogTables());
    add(kPgCatalogOid, UserObjectTables());
    add(kInformationSchemaOid, InformationSchemaTables());
    add(kSysSchemaOid, SysPoolTables());
    return all;
  }();
  return entries;
}

}  // namespace

std::vector<Relation> SystemRelations() {
  std::vector<Relation> relations;
  for (const auto& [oid, entry] : Entries()) {
    Relation relation{.oid = oid,
                      .schema = entry.schema,
                      .name = std::string(entry.table.name),
                      .kind = RelationKind::kSystemTable};
    for (const SystemColumn& column : entry.table.columns) {
      const FieldId id = relation.columns.size() + 1;
      relation.columns.push_back({id, std::string(column.name), column.type});
    }
    relations.push_back(std::move(relation));
  }
  return relations;
}

Batch ReadSystemTable(Oid oid, const SystemContext& context) {
  const SystemTable& table = Entries().at(oid).table;
  SystemRows rows(table.columns);
  if (table.fill != nullptr) table.fill(context.catalog, rows);
  if (table.fill_from_context != nullptr) table.fill_from_context(context, rows);
  return rows.ToBatch();
}

}  // namespace threescore
