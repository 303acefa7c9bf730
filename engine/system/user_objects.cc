// The tables of pg_catalog that list enums' labels, collations, users' functions and materialized
// views.
#include <algorithm>

#include "engine/catalog/user_object.h"
#include "engine/system/definition.h"

namespace threescore {
namespace {

using enum TypeId;

constexpr Oid kSqlLanguageOid = 14;

void FillEnums(const CatalogView& catalog, SystemRows& rows) {
  Oid next_oid = kFirstUserOid;  // Nothing refers to a label by it.
  ForEachObject(catalog.database(), [&](const UserObject& object) {
    const auto* type = object.As<EnumType>();
    for (size_t rank = 0; type != nullptr && rank < type->labels.size(); ++rank) {
      rows.Add({{"oid", next_oid++},
                {"enumtypid", object.oid},
                {"enumsortorder", static_cast<double>(rank + 1)},
                {"enumlabel", type->labels[rank].text}});
    }
  });
}

void FillCollations(const CatalogView& catalog, SystemRows& rows) {
  const auto add = [&](const Collation& collation, Oid schema, Oid owner) {
    const Cell libc_locale = collation.is_icu ? Cell() : collation.locale;
    rows.Add({{"oid", collation.oid},
              {"collname", collation.name},
              {"collnamespace", schema},
              {"collowner", owner},
              {"collprovider", collation.is_icu ? 'i' : 'c'},
              {"collisdeterministic", collation.deterministic},
              {"collcollate", libc_locale},
              {"collctype", libc_locale},
              {"colliculocale", collation.is_icu ? collation.locale : Cell()}});
  };
  rows.Add({{"oid", kDefaultCollationOid}, {"collname", "default"}, {"collprovider", 'd'}});
  for (const auto& collation : BuiltInCollations()) add(*collation, kPgCatalogOid, kFirstRoleOid);
  ForEachObject(catalog.database(), [&](const UserObject& object) {
    if (const auto* collation = object.As<Collation>())
      add(*collation, object.schema, object.owner);
  });
}

void FillFunctions(const CatalogView& catalog, SystemRows& rows) {
  ForEachObject(catalog.database(), [&](const UserObject& object) {
    const auto* function = object.As<SqlFunction>();
    if (function == nullptr) return;
    const auto has_default = [](const SqlFunction::Input& input) {
      return input.default_value.has_value();
    };
    rows.Add({{"oid", object.oid},
              {"proname", object.name},
              {"pronamespace", object.schema},
              {"proowner", object.owner},
              {"proisstrict", function->strict},
              {"proretset", function->returns_set},
              {"provolatile", function->volatility},
              {"pronargs", function->inputs.size()},
              {"pronargdefaults", std::ranges::count_if(function->inputs, has_default)},
              {"prorettype", function->result.oid()},
              {"prosrc", function->has_string_body ? function->body : ""}});
  });
}

void FillMaterializedViews(const CatalogView& catalog, SystemRows& rows) {
  catalog.database().relations.ForEach([&](const Relation& relation) {
    if (relation.kind != RelationKind::kMaterializedView) return;
    rows.Add({{"schemaname", catalog.database().schemas.Find(relation.schema)->name},
              {"matviewname", relation.name},
              {"matviewowner", catalog.catalog().roles.Find(relation.owner)->name},
              {"hasindexes", !relation.rules.indexes.empty()},
              {"ispopulated", relation.populated}});
  });
}

}  // namespace

ListingTable SystemTableOf(Oid object, const Database& database) {
  // In the order of ObjectClass.
  constexpr ListingTable kTables[] = {{1247, "pg_type"}, {1255, "pg_proc"}, {3456, "pg_collation"}};
  if (const UserObject* found = FindObject(database, object))
    return kTables[static_cast<size_t>(found->object_class())];
  const Relation* relation = database.relations.Find(object);
  if (relation == nullptr) return {2615, "pg_namespace"};
  return relation->kind == RelationKind::kCompositeType ? kTables[0]
                                                        : ListingTable{1259, "pg_class"};
}

std::vector<SystemTable> UserObjectTables() {
  return {
      {1255,
       "pg_proc",
       {{"oid", kOid},
        {"proname", kName},
        {"pronamespace", kOid},
        {"proowner", kOid},
        {"prolang", kOid, kSqlLanguageOid},
        {"prokind", kChar, 'f'},
        {"prosecdef", kBool, false},
        {"proisstrict", kBool},
        {"proretset", kBool},
        {"provolatile", kChar},
        {"pronargs", kInt2},
        {"pronargdefaults", kInt2},
        {"prorettype", kOid},
        {"prosrc", kText}},
       FillFunctions},
      {3456,
       "pg_collation",
       {{"oid", kOid},
        {"collname", kName},
        {"collnamespace", kOid, kPgCatalogOid},
        {"collowner", kOid, kFirstRoleOid},
        {"collprovider", kChar},
        {"collisdeterministic", kBool, true},
        {"collencoding", kInt4, -1},
        {"collcollate", kText},
        {"collctype", kText},
        {"colliculocale", kText},
        {"collversion", kText}},
       FillCollations},
      {3501,
       "pg_enum",
       {{"oid", kOid}, {"enumtypid", kOid}, {"enumsortorder", kFloat4}, {"enumlabel", kName}},
       FillEnums},
      {12038,
       "pg_matviews",
       {{"schemaname", kName},
        {"matviewname", kName},
        {"matviewowner", kName},
        {"tablespace", kName},
        {"hasindexes", kBool},
        {"ispopulated", kBool}},
       FillMaterializedViews},
  };
}

}  // namespace threescore
