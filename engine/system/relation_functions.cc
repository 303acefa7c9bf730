// Small functions that tools ask about relations, indexes and the server.
#include <algorithm>

#include "engine/catalog/rights.h"
#include "engine/system/catalog_oids.h"
#include "engine/system/definition.h"
#include "engine/system/postgres_facts.h"
#include "engine/system/relation_facts.h"
#include "engine/system/updatable_columns.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using enum TypeId;
using OptionalBool = std::optional<bool>;

std::vector<Value> OptionRows(const SystemContext&, std::span<const Value> arguments) {
  std::vector<Value> rows;
  for (const Value& option : arguments[0].items()) {
    if (option.is_null())
      throw SqlError(SqlState::kNullValueNotAllowed,
                     "null array element not allowed in this context");
    const std::string_view text = option.string();
    const size_t equals = text.find('=');
    rows.push_back(
        Record({text.substr(0, equals), equals != text.npos ? text.substr(equals + 1) : Cell()}));
  }
  return rows;
}

// A table's partitions are no relations, so none is in a tree of partitions.
std::vector<Value> NoRows(const SystemContext&, std::span<const Value>) { return {}; }
std::optional<int64_t> NoRoot(int64_t) { return std::nullopt; }

OptionalBool IsPublishable(const CatalogView& catalog, int64_t oid) {
  const Relation* table = catalog.FindRelation(oid);
  if (table == nullptr) return std::nullopt;
  return table->kind == RelationKind::kTable && PersistenceLetter(*table, catalog) == 'p';
}

std::optional<int64_t> FileNode(const CatalogView& catalog, int64_t oid) {
  const Relation* relation = catalog.FindRelation(oid);
  return relation != nullptr && HasFileNode(*relation) ? std::optional(oid) : std::nullopt;
}

int64_t AllowedWrites(const CatalogView& catalog, int64_t oid, bool /*with_triggers*/) {
  constexpr int kUpdate = 4, kInsert = 8, kDelete = 16;
  const Relation* relation = catalog.FindRelation(oid);
  const Updatable updatable =
      relation != nullptr ? UpdatableColumns(*relation, catalog) : Updatable();
  return (updatable.any() ? kUpdate | kInsert : 0) | (updatable.deletes ? kDelete : 0);
}

bool ColumnIsUpdatable(const CatalogView& catalog, int64_t oid, int64_t column,
                       bool /*with_triggers*/) {
  const Relation* relation = catalog.FindRelation(oid);
  return relation != nullptr && UpdatableColumns(*relation, catalog).Has(column);
}

// With the methods for which PostgreSQL says that it holds.
struct IndexProperty {
  enum class Of : uint8_t { kMethod, kIndex, kColumn } of;
  std::string_view name, methods;
};

constexpr IndexProperty kIndexProperties[] = {
    {IndexProperty::Of::kMethod, "can_order", "btree"},
    {IndexProperty::Of::kMethod, "can_unique", "btree"},
    {IndexProperty::Of::kMethod, "can_multi_col", "btree gist gin brin"},
    {IndexProperty::Of::kMethod, "can_exclude", "btree hash gist spgist"},
    {IndexProperty::Of::kMethod, "can_include", "btree gist spgist"},
    {IndexProperty::Of::kIndex, "clusterable", "btree gist"},
    {IndexProperty::Of::kIndex, "index_scan", "btree hash gist spgist"},
    {IndexProperty::Of::kIndex, "bitmap_scan", "btree hash gist spgist gin brin"},
    {IndexProperty::Of::kIndex, "backward_scan", "btree hash"},
    {IndexProperty::Of::kColumn, "orderable", "btree"},
    {IndexProperty::Of::kColumn, "distance_orderable", ""},
    {IndexProperty::Of::kColumn, "returnable", "btree"},
    {IndexProperty::Of::kColumn, "search_array", "btree"},
    {IndexProperty::Of::kColumn, "search_nulls", "btree gist spgist brin"},
};

OptionalBool HasProperty(IndexProperty::Of of, Oid method, std::string_view name) {
  const postgres::AccessMethodFacts* facts = postgres::Find(postgres::IndexMethods(), method);
  const auto* property =
      std::ranges::find(kIndexProperties, LowerAscii(name), &IndexProperty::name);
  if (facts == nullptr || property == std::end(kIndexProperties) || property->of != of)
    return std::nullopt;
  return fmt::format(" {} ", property->methods).find(fmt::format(" {} ", facts->name)) !=
         std::string::npos;
}

const TableIndex* FindIndex(Oid oid, const CatalogView& catalog) {
  const Relation* relation = catalog.FindRelation(oid);
  if (relation == nullptr || relation->kind != RelationKind::kIndex) return nullptr;
  return &IndexOf(*relation, catalog.database()).index;
}

OptionalBool MethodHas(int64_t method, std::string_view name) {
  return HasProperty(IndexProperty::Of::kMethod, method, name);
}

OptionalBool IndexHas(const CatalogView& catalog, int64_t oid, std::string_view name) {
  const TableIndex* index = FindIndex(oid, catalog);
  return index != nullptr ? HasProperty(IndexProperty::Of::kIndex, MethodOf(*index), name)
                          : std::nullopt;
}

OptionalBool IndexColumnHas(const CatalogView& catalog, int64_t oid, int64_t column,
                            std::string_view name) {
  const TableIndex* index = FindIndex(oid, catalog);
  if (index == nullptr || column < 1 || column > std::ssize(index->keys)) return std::nullopt;
  const IndexKey& key = index->keys[column - 1];
  const std::pair<std::string_view, bool> orders[] = {{"asc", !key.descending},
                                                      {"desc", key.descending},
                                                      {"nulls_first", key.nulls_first},
                                                      {"nulls_last", !key.nulls_first}};
  for (const auto& [order, has] : orders) {
    if (order == LowerAscii(name)) return has && MethodOf(*index) == kBtreeOid;
  }
  return HasProperty(IndexProperty::Of::kColumn, MethodOf(*index), name);
}

int64_t OwnTemporarySchema(const CatalogView& catalog) {
  const Schema* schema = catalog.FindSchema("pg_temp");
  return schema != nullptr ? schema->oid : 0;
}

bool IsOtherTemporarySchema(const CatalogView& catalog, int64_t oid) {
  return IsForeignTemporary(oid, catalog);
}

std::optional<int64_t> LastValue(const CatalogView& catalog, int64_t oid) {
  const Relation* relation = catalog.FindRelation(oid);
  if (relation == nullptr) return std::nullopt;
  if (relation->sequence == nullptr) {
    throw SqlError(SqlState::kWrongObjectType, "\"{}\" is not a sequence", relation->name);
  }
  Rights(catalog).Require(*relation, privilege::kSelect | privilege::kUsage);
  const SequencePosition position = relation->sequence->position();
  return position.used ? std::optional(position.value) : std::nullopt;
}

// No row ever needs freezing, so a monitor that watches for wraparound has nothing to report.
int64_t AgeOfTransaction(int64_t) { return 0; }

std::string_view TablespaceLocation(int64_t) { return EmptyString(); }

}  // namespace

void RegisterRelationFunctions(FunctionRegistry& registry) {
  AddRowsFunction<OptionRows>(registry, "pg_options_to_table", {Type::ArrayOf(kText)},
                              RecordOf({{"option_name", kText}, {"option_value", kText}}));
  AddRowsFunction<NoRows>(registry, "pg_partition_ancestors", {kRegclass}, kRegclass).column_name =
      "relid";
  AddRowsFunction<NoRows>(
      registry, "pg_partition_tree", {kRegclass},
      RecordOf(
          {{"relid", kRegclass}, {"parentrelid", kRegclass}, {"isleaf", kBool}, {"level", kInt4}}));
  AddScalars(
      registry,
      {
          {"pg_partition_root", {kRegclass}, kRegclass, Rowwise<NoRoot>},
          {"pg_relation_is_publishable", {kRegclass}, kBool, Rowwise<IsPublishable>, kReadsCatalog},
          {"pg_relation_filenode", {kRegclass}, kOid, Rowwise<FileNode>, kReadsCatalog},
          {"pg_relation_is_updatable",
           {kRegclass, kBool},
           kInt4,
           Rowwise<AllowedWrites>,
           kReadsCatalog},
          {"pg_column_is_updatable",
           {kRegclass, kInt2, kBool},
           kBool,
           Rowwise<ColumnIsUpdatable>,
           kReadsCatalog},
          {"pg_indexam_has_property", {kOid, kText}, kBool, Rowwise<MethodHas>},
          {"pg_index_has_property", {kRegclass, kText}, kBool, Rowwise<IndexHas>, kReadsCatalog},
          {"pg_index_column_has_property",
           {kRegclass, kInt4, kText},
           kBool,
           Rowwise<IndexColumnHas>,
           kReadsCatalog},
          {"pg_sequence_last_value",
           {kRegclass},
           kInt8,
           Rowwise<LastValue>,
           kVolatile | kNeedsSession},
          {"age", {kXid}, kInt4, Rowwise<AgeOfTransaction>},
          {"mxid_age", {kXid}, kInt4, Rowwise<AgeOfTransaction>},
          {"pg_my_temp_schema", {}, kOid, Rowwise<OwnTemporarySchema>, kReadsCatalog},
          {"pg_is_other_temp_schema",
           {kOid},
           kBool,
           Rowwise<IsOtherTemporarySchema>,
           kReadsCatalog},
          {"pg_tablespace_location", {kOid}, kText, Rowwise<TablespaceLocation>},
      });
}

}  // namespace threescore
