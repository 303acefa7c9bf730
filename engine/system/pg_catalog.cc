// The tables of pg_catalog.
#include <algorithm>

#include "engine/binder/deparse.h"
#include "engine/catalog/user_types.h"
#include "engine/parser/parser.h"
#include "engine/system/definition.h"

namespace threescore {
namespace {

using enum TypeId;

constexpr int kUtf8Encoding = 6;
constexpr Oid kColumnstoreOid = 2;
constexpr Oid kBytewiseCollationOid = 950;
constexpr Oid kDefaultTablespaceOid = 1663;
constexpr uint64_t kPageBytes = 8192;

// How PostgreSQL would store a type, which pg_type and pg_attribute both tell.
struct TypeLayout {
  int length;
  bool by_value;
  char alignment, storage;
  Oid collation;
};

TypeLayout LayoutOf(const Type& type) {
  if (type.id == kArray && type.children) {
    const TypeLayout element = LayoutOf(type.element());
    return {-1, false, element.alignment == 'd' ? 'd' : 'i', 'x', element.collation};
  }
  const int length = InfoOf(type.id).length;
  TypeLayout layout = {length, length > 0 && length <= 8, 'c', 'p', 0};
  if (length == 2) layout.alignment = 's';
  if (length == 4 || length == -1) layout.alignment = 'i';
  if (length == 8 || type.id == kInterval || type.id == kRecord || type.id == kArray) {
    layout.alignment = 'd';
  }
  if (length == -1) layout.storage = type.id == kNumeric ? 'm' : 'x';
  if (IsText(type.id)) {
    layout.collation = type.id == kName ? kBytewiseCollationOid : kDefaultCollationOid;
    if (type.collation != nullptr) layout.collation = type.collation->oid;
  }
  return layout;
}

// A domain keeps that of its base type to itself.
int32_t TypmodOf(const Type& type) {
  if (type.domain != nullptr) return -1;
  return type.id == kArray ? TypmodOf(type.element()) : type.typmod;
}

// A user's type and its array. `domain` is null unless it is one.
void AddUserType(const Type& type, const auto& definer, const DomainType* domain,
                 const CatalogView& catalog, SystemRows& rows) {
  for (const Type& each : {type, Type::ArrayOf(type)}) {
    const bool is_array = each.oid() != type.oid();
    const DomainType* const rules = is_array ? nullptr : domain;
    const TypeLayout layout = LayoutOf(each);
    const char category = each.id == kArray    ? 'A'
                          : each.id == kEnum   ? 'E'
                          : each.id == kRecord ? 'C'
                                               : InfoOf(each.id).category;
    const char kind = is_array ? 'b' : rules != nullptr ? 'd' : each.id == kEnum ? 'e' : 'c';
    const bool has_default = rules != nullptr && rules->default_value;
    rows.Add({{"oid", each.oid()},
              {"typname", CatalogNameOf(each)},
              {"typnamespace", definer.schema},
              {"typowner", definer.owner},
              {"typlen", layout.length},
              {"typbyval", layout.by_value},
              {"typtype", kind},
              {"typcategory", category},
              {"typispreferred", false},
              {"typrelid", kind == 'c' ? definer.oid : 0},
              {"typelem", is_array ? type.oid() : 0},
              {"typarray", is_array ? 0 : UserTypeOf(type)->array_oid},
              {"typalign", layout.alignment},
              {"typstorage", layout.storage},
              {"typnotnull", rules != nullptr && rules->not_null},
              {"typbasetype", rules != nullptr ? rules->base.oid() : 0},
              {"typtypmod", rules != nullptr ? TypmodOf(rules->base) : -1},
              {"typcollation", layout.collation},
              {"typdefault",
               has_default ? ExpressionText(*rules->default_value, *rules, {catalog}) : Cell()}});
  }
}

void FillTypes(const CatalogView& catalog, SystemRows& rows) {
  const Database& database = catalog.database();
  for (const TypeInfo& info : AllTypes()) {
    const bool pseudo = info.category == 'P' || info.id == kUnknown;
    const auto add = [&](Oid oid, const Type& type, Oid element, Oid array) {
      const TypeLayout layout = LayoutOf(type);
      const bool is_array = oid == info.array_oid;
      rows.Add({{"oid", oid},
                {"typname", CatalogNameOf(type)},
                {"typlen", layout.length},
                {"typbyval", layout.by_value},
                {"typtype", pseudo ? 'p' : 'b'},
                {"typcategory", is_array && !pseudo ? 'A' : info.category},
                {"typispreferred", info.preferred && !is_array},
                {"typelem", element},
                {"typarray", array},
                {"typalign", layout.alignment},
                {"typstorage", layout.storage},
                {"typcollation", layout.collation}});
    };
    const auto oid = static_cast<Oid>(info.id);
    add(oid, info.id, info.id == kName ? static_cast<Oid>(kChar) : 0, info.array_oid);
    if (info.array_oid != 0) add(info.array_oid, Type::ArrayOf(info.id), oid, 0);
  }
  ForEachObject(database, [&](const UserObject& object) {
    if (object.object_class() != ObjectClass::kType) return;
    AddUserType(TypeOf(object, database), object, object.As<DomainType>(), catalog, rows);
  });
  database.relations.ForEach([&](const Relation& relation) {
    if (HasRowType(relation))
      AddUserType(RowTypeOf(relation, database), relation, nullptr, catalog, rows);
  });
}

void FillAttributes(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().relations.ForEach([&](const Relation& relation) {
    for (const Field& column : relation.columns) {
      const TypeLayout layout = LayoutOf(column.type);
      const bool is_array = column.type.id == kArray;
      const ColumnRule* rule = relation.rules.For(column.id);
      const bool identity = rule != nullptr && rule->is_identity();
      rows.Add({{"attrelid", relation.oid},
                {"attname", column.name},
                {"atttypid", column.type.oid()},
                {"attlen", layout.length},
                {"attnum", column.id},
                {"attndims", is_array},
                {"atttypmod", TypmodOf(column.type)},
                {"attbyval", layout.by_value},
                {"attalign", layout.alignment},
                {"attstorage", layout.storage},
                {"attnotnull", column.not_null},
                {"atthasdef", rule != nullptr && !identity},
                {"attidentity", !identity                                         ? '\0'
                                : rule->kind == ColumnRule::Kind::kIdentityAlways ? 'a'
                                                                                  : 'd'},
                {"attgenerated", relation.rules.IsGenerated(column.id) ? 's' : '\0'},
                {"attcollation", layout.collation}});
    }
  });
}

// In a form that CREATE TABLE's WITH takes back.
Value TableOptions(const TableShape& shape) {
  std::string distribution =
      shape.distribution == DistributionKind::kReplicate ? "replicate" : "round_robin";
  if (shape.distribution == DistributionKind::kHash) {
    std::string keys;
    for (const FieldId key : shape.hash_keys) {
      if (!keys.empty()) keys += ',';
      keys += QuoteIdentifier(shape.FieldById(key).name);
    }
    distribution = "hash(" + keys + ")";
  }
  return Value(std::vector<Value>{Value("distribution=" + distribution)});
}

void FillClasses(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().relations.ForEach([&](const Relation& relation) {
    const bool stored = relation.table != nullptr;
    const bool view = AppearsAsView(relation);
    uint64_t row_count = 0, bytes = 0;
    if (stored) {
      row_count = relation.table->LiveRows();
      for (const auto& file : relation.table->files) bytes += file->bytes;
    }
    rows.Add({{"oid", relation.oid},
              {"relname", relation.name},
              {"relnamespace", relation.schema},
              {"reltype", HasRowType(relation) ? RowTypeOf(relation, catalog.database()).oid() : 0},
              {"relowner", relation.owner},
              {"relam", stored ? kColumnstoreOid : 0},
              {"relpages", std::min<uint64_t>((bytes + kPageBytes - 1) / kPageBytes, INT32_MAX)},
              {"reltuples", stored ? double{static_cast<float>(row_count)} : -1},
              {"relhasindex", !relation.rules.indexes.empty()},
              {"relpersistence", IsTemporary(relation, catalog) ? 't' : 'p'},
              {"relkind", view                                               ? 'v'
                          : relation.kind == RelationKind::kMaterializedView ? 'm'
                          : relation.kind == RelationKind::kCompositeType    ? 'c'
                          : relation.kind == RelationKind::kSequence         ? 'S'
                          : relation.kind == RelationKind::kIndex            ? 'i'
                                                                             : 'r'},
              {"relnatts", stored ? relation.last_field : relation.columns.size()},
              {"relchecks", relation.rules.checks.size()},
              {"relhasrules", view},
              {"relispopulated", relation.populated},
              {"relreplident", stored ? 'd' : 'n'},
              {"reloptions", stored ? TableOptions(relation.table->shape) : Value()}});
  });
}

void FillDatabases(const CatalogView& catalog, SystemRows& rows) {
  catalog.catalog().databases.ForEach([&](const Database& database) {
    rows.Add({{"oid", database.oid}, {"datname", database.name}, {"datdba", database.owner}});
  });
}

void FillDescriptions(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().comments.ForEach([&](const Comment& comment) {
    constexpr Oid kPgConstraintOid = 2606;
    if (comment.object == catalog.database().oid) return;
    const bool on_constraint = comment.is_on_constraint();
    rows.Add({{"objoid", on_constraint ? comment.part : comment.object},
              {"classoid", on_constraint ? kPgConstraintOid
                                         : SystemTableOf(comment.object, catalog.database()).oid},
              {"objsubid", on_constraint ? 0 : comment.part},
              {"description", comment.text}});
  });
}

void FillSharedDescriptions(const CatalogView& catalog, SystemRows& rows) {
  catalog.catalog().databases.ForEach([&](const Database& database) {
    const Comment* comment = database.comments.Find(std::pair(database.oid, 0U));
    if (comment != nullptr) rows.Add({{"objoid", database.oid}, {"description", comment->text}});
  });
}

void FillOneRow(const CatalogView&, SystemRows& rows) { rows.Add({}); }

void FillNamespaces(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().schemas.ForEach([&](const Schema& schema) {
    rows.Add({{"oid", schema.oid}, {"nspname", schema.name}, {"nspowner", schema.owner}});
  });
}

void FillRoles(const CatalogView& catalog, SystemRows& rows) {
  catalog.catalog().roles.ForEach([&](const Role& role) {
    rows.Add({{"rolname", role.name},
              {"rolsuper", role.superuser},
              {"rolcreaterole", role.superuser},
              {"rolcreatedb", role.superuser},
              {"rolreplication", role.superuser},
              {"rolbypassrls", role.superuser},
              {"oid", role.oid}});
  });
}

void FillViews(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().relations.ForEach([&](const Relation& relation) {
    if (!AppearsAsView(relation)) return;
    rows.Add({{"schemaname", catalog.database().schemas.Find(relation.schema)->name},
              {"viewname", relation.name},
              {"viewowner", catalog.catalog().roles.Find(relation.owner)->name}});
  });
}

void FillTables(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().relations.ForEach([&](const Relation& relation) {
    if (AppearsAsView(relation) ||
        (relation.kind != RelationKind::kTable && relation.kind != RelationKind::kSystemTable))
      return;
    rows.Add({{"schemaname", catalog.database().schemas.Find(relation.schema)->name},
              {"tablename", relation.name},
              {"tableowner", catalog.catalog().roles.Find(relation.owner)->name}});
  });
}

}  // namespace

std::vector<SystemTable> PgCatalogTables() {
  const Type texts = Type::ArrayOf(kText);
  return {
      {1247,
       "pg_type",
       {{"oid", kOid},
        {"typname", kName},
        {"typnamespace", kOid, kPgCatalogOid},
        {"typowner", kOid, kFirstRoleOid},
        {"typlen", kInt2},
        {"typbyval", kBool},
        {"typtype", kChar},
        {"typcategory", kChar},
        {"typispreferred", kBool},
        {"typisdefined", kBool, true},
        {"typdelim", kChar, ','},
        {"typrelid", kOid, 0},
        {"typelem", kOid},
        {"typarray", kOid},
        {"typalign", kChar},
        {"typstorage", kChar},
        {"typnotnull", kBool, false},
        {"typbasetype", kOid, 0},
        {"typtypmod", kInt4, -1},
        {"typndims", kInt4, 0},
        {"typcollation", kOid},
        {"typdefault", kText},
        {"typacl", texts}},
       FillTypes},
      {1249,
       "pg_attribute",
       {{"attrelid", kOid},
        {"attname", kName},
        {"atttypid", kOid},
        {"attstattarget", kInt4, -1},
        {"attlen", kInt2},
        {"attnum", kInt2},
        {"attndims", kInt4},
        {"attcacheoff", kInt4, -1},
        {"atttypmod", kInt4},
        {"attbyval", kBool},
        {"attalign", kChar},
        {"attstorage", kChar},
        {"attcompression", kChar, 0},
        {"attnotnull", kBool},
        {"atthasdef", kBool, false},
        {"atthasmissing", kBool, false},
        {"attidentity", kChar, 0},
        {"attgenerated", kChar, 0},
        {"attisdropped", kBool, false},
        {"attislocal", kBool, true},
        {"attinhcount", kInt4, 0},
        {"attcollation", kOid},
        {"attacl", texts},
        {"attoptions", texts},
        {"attfdwoptions", texts}},
       FillAttributes},
      {1259,
       "pg_class",
       {{"oid", kOid},
        {"relname", kName},
        {"relnamespace", kOid},
        {"reltype", kOid, 0},
        {"reloftype", kOid, 0},
        {"relowner", kOid},
        {"relam", kOid},
        {"relfilenode", kOid, 0},
        {"reltablespace", kOid, 0},
        {"relpages", kInt4},
        {"reltuples", kFloat4},
        {"relallvisible", kInt4, 0},
        {"reltoastrelid", kOid, 0},
        {"relhasindex", kBool, false},
        {"relisshared", kBool, false},
        {"relpersistence", kChar, 'p'},
        {"relkind", kChar},
        {"relnatts", kInt2},
        {"relchecks", kInt2, 0},
        {"relhasrules", kBool},
        {"relhastriggers", kBool, false},
        {"relhassubclass", kBool, false},
        {"relrowsecurity", kBool, false},
        {"relforcerowsecurity", kBool, false},
        {"relispopulated", kBool, true},
        {"relreplident", kChar},
        {"relispartition", kBool, false},
        {"relrewrite", kOid, 0},
        {"relacl", texts},
        {"reloptions", texts}},
       FillClasses},
      {1261,
       "pg_auth_members",
       {{"roleid", kOid}, {"member", kOid}, {"grantor", kOid}, {"admin_option", kBool}},
       nullptr},
      {1262,
       "pg_database",
       {{"oid", kOid},
        {"datname", kName},
        {"datdba", kOid},
        {"encoding", kInt4, kUtf8Encoding},
        {"datlocprovider", kChar, 'c'},
        {"datistemplate", kBool, false},
        {"datallowconn", kBool, true},
        {"datconnlimit", kInt4, -1},
        {"dattablespace", kOid, kDefaultTablespaceOid},
        {"datcollate", kText, "C.UTF-8"},
        {"datctype", kText, "C.UTF-8"},
        {"daticulocale", kText},
        {"datcollversion", kText},
        {"datacl", texts}},
       FillDatabases},
      {1213,
       "pg_tablespace",
       {{"oid", kOid, kDefaultTablespaceOid},
        {"spcname", kName, "pg_default"},
        {"spcowner", kOid, kFirstRoleOid},
        {"spcacl", texts},
        {"spcoptions", texts}},
       FillOneRow},
      {2396,
       "pg_shdescription",
       {{"objoid", kOid}, {"classoid", kOid, 1262}, {"description", kText}},
       FillSharedDescriptions},
      {2601,
       "pg_am",
       {{"oid", kOid, kColumnstoreOid}, {"amname", kName, "columnstore"}, {"amtype", kChar, 't'}},
       FillOneRow},
      {2609,
       "pg_description",
       {{"objoid", kOid}, {"classoid", kOid}, {"objsubid", kInt4}, {"description", kText}},
       FillDescriptions},
      {2615,
       "pg_namespace",
       {{"oid", kOid}, {"nspname", kName}, {"nspowner", kOid}, {"nspacl", texts}},
       FillNamespaces},
      {12000,
       "pg_roles",
       {{"rolname", kName},
        {"rolsuper", kBool},
        {"rolinherit", kBool, true},
        {"rolcreaterole", kBool},
        {"rolcreatedb", kBool},
        {"rolcanlogin", kBool, true},
        {"rolreplication", kBool},
        {"rolconnlimit", kInt4, -1},
        {"rolpassword", kText, "********"},
        {"rolvaliduntil", kTimestampTz},
        {"rolbypassrls", kBool},
        {"rolconfig", texts},
        {"oid", kOid}},
       FillRoles},
      {12028,
       "pg_views",
       {{"schemaname", kName}, {"viewname", kName}, {"viewowner", kName}},
       FillViews},
      {12033,
       "pg_tables",
       {{"schemaname", kName},
        {"tablename", kName},
        {"tableowner", kName},
        {"tablespace", kName},
        {"hasindexes", kBool, false},
        {"hasrules", kBool, false},
        {"hastriggers", kBool, false},
        {"rowsecurity", kBool, false}},
       FillTables},
  };
}

}  // namespace threescore
