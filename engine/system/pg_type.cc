// The catalogs of types, enums' labels and collations.
#include <set>

#include "engine/catalog/user_types.h"
#include "engine/system/definition.h"
#include "engine/system/definition_text.h"
#include "engine/system/node_tree.h"
#include "engine/system/printing.h"
#include "engine/system/relation_facts.h"
#include "engine/system/type_facts.h"

namespace threescore {
namespace {

void AddTypeRow(const postgres::TypeRow& type, SystemRows& rows) {
  rows.Add({{"oid", type.oid},
            {"typname", type.name},
            {"typlen", type.length},
            {"typbyval", type.by_value},
            {"typtype", type.kind},
            {"typcategory", type.category},
            {"typispreferred", type.preferred},
            {"typsubscript", type.subscript},
            {"typelem", type.element},
            {"typarray", type.array},
            {"typinput", type.input},
            {"typoutput", type.output},
            {"typreceive", type.receive},
            {"typsend", type.send},
            {"typmodin", type.modifier_input},
            {"typmodout", type.modifier_output},
            {"typanalyze", type.analyze},
            {"typalign", type.alignment},
            {"typstorage", type.storage},
            {"typcollation", type.collation}});
}

// For the next type, and not for its array. `domain` is null unless it is one.
void SetDomainColumns(Oid oid, const DomainType* domain, const SystemContext& context,
                      SystemRows& rows) {
  const bool has_default = domain != nullptr && domain->default_value;
  rows.SetUsual(
      {{"typnotnull", domain != nullptr && domain->not_null},
       {"typbasetype", domain != nullptr ? domain->base.oid() : 0},
       {"typtypmod", domain != nullptr ? ColumnTypmod(domain->base) : -1},
       {"typndims", domain != nullptr && domain->base.id == TypeId::kArray},
       {"typdefaultbin", has_default ? NodeTree{NodeTree::Kind::kDefault, oid}.ToString() : Cell()},
       {"typdefault", has_default && rows.WantsLive("typdefault")
                          ? ExpressionText(*domain->default_value, *domain, PrintingIn(context))
                          : Cell()}});
}

void AddWithArray(const Type& type, const DomainType* domain, Cell acl,
                  const SystemContext& context, SystemRows& rows) {
  for (const Type& each : {type, Type::ArrayOf(type)}) {
    const std::string name = CatalogNameOf(each);
    postgres::TypeRow row = RowOfType(each);
    row.name = name;
    SetDomainColumns(row.oid, std::exchange(domain, nullptr), context, rows);
    rows.SetUsual({{"typacl", std::exchange(acl, {})}});
    AddTypeRow(row, rows);
  }
}

// The relations whose row types the scan's keys allow. Nullopt for all.
std::optional<std::set<Oid>> KeyedRelations(const Database& database, SystemRows& rows) {
  std::set<Oid> oids;
  if (const std::vector<Value>* types = rows.KeysOf("oid")) {
    for (const Value& type : *types) {
      const postgres::RelationFacts* facts = postgres::FindRelationOfType(type.integer());
      oids.insert(facts != nullptr ? facts->oid : DefinerOf(type.integer()));
    }
  } else if (const std::vector<Value>* names = rows.KeysOf("typname")) {
    database.schemas.ForEach([&](const Schema& schema) {
      for (const Value& value : *names) {
        const std::string_view name = value.string();
        for (const std::string_view each : {name, name.substr(name.starts_with('_'))}) {
          if (const Relation* found = database.relations.Find(each, schema.oid))
            oids.insert(found->oid);
        }
      }
    });
  } else {
    return std::nullopt;
  }
  return oids;
}

// These are many, and differ only in their names and oids.
void AddRowTypes(const SystemContext& context, SystemRows& rows) {
  const Type any_row = RowTypeOf({.oid = kFirstUserOid}, context.catalog.database());
  postgres::TypeRow row = RowOfType(any_row), array = RowOfType(Type::ArrayOf(any_row));
  const auto add = [&](const Relation& relation) {
    if (RowTypeOid(relation) == 0) return;
    const postgres::RelationFacts* facts = postgres::FindRelation(relation.oid);
    const std::string array_name = '_' + relation.name;
    row.oid = array.element = RowTypeOid(relation);
    row.array = array.oid = facts != nullptr ? facts->row_array_type : ArrayTypeOid(row.oid);
    row.name = relation.name;
    array.name = array_name;
    rows.SetUsual({{"typnamespace", relation.schema},
                   {"typowner", relation.owner},
                   {"typrelid", relation.oid},
                   {"typacl", relation.kind == RelationKind::kCompositeType
                                  ? AclCell(relation, context.catalog)
                                  : Cell()}});
    AddTypeRow(row, rows);
    rows.SetUsual({{"typrelid", 0}, {"typacl", {}}});
    AddTypeRow(array, rows);
  };
  const Database& database = context.catalog.database();
  const std::optional<std::set<Oid>> keyed = KeyedRelations(database, rows);
  if (!keyed) return ForEachRelation(context, rows, {.oid = "typrelid"}, add);
  for (const Oid oid : *keyed) {
    if (const Relation* relation = database.relations.Find(oid)) add(*relation);
  }
}

void FillTypes(const SystemContext& context, SystemRows& rows) {
  const CatalogView& catalog = context.catalog;
  rows.SetUsual({{"typnamespace", kPgCatalogOid},
                 {"typowner", kFirstRoleOid},
                 {"typisdefined", true},
                 {"typdelim", ','},
                 {"typtypmod", -1}});
  const std::vector<Value>* oids = rows.KeysOf("oid");
  for (const postgres::TypeRow& type : postgres::Types()) {
    const bool is_ruled_out =
        oids != nullptr && std::ranges::count(*oids, type.oid, &Value::integer) == 0;
    if (!is_ruled_out && HasBuiltInType(type.oid)) AddTypeRow(type, rows);
  }
  rows.SetUsual({{"typnamespace", kInformationSchemaOid}});
  for (const Type& type : InformationSchemaDomains()) {
    const DomainType domain{type.WithoutDomain()};
    AddWithArray(type, &domain, {}, context, rows);
  }
  ForEachObject(catalog.database(), [&](const UserObject& object) {
    if (object.object_class() != ObjectClass::kType) return;
    rows.SetUsual({{"typnamespace", object.schema}, {"typowner", object.owner}});
    AddWithArray(TypeOf(object, catalog.database()), object.As<DomainType>(),
                 AclCell(object, catalog), context, rows);
  });
  AddRowTypes(context, rows);
}

void FillEnums(const SystemContext& context, SystemRows& rows) {
  Oid next_oid = kFirstUserOid;  // Nothing refers to a label by it.
  ForEachObject(context.catalog.database(), [&](const UserObject& object) {
    const auto* type = object.As<EnumType>();
    for (size_t rank = 0; type != nullptr && rank < type->labels.size(); ++rank) {
      rows.Add({{"oid", next_oid++},
                {"enumtypid", object.oid},
                {"enumsortorder", static_cast<double>(rank + 1)},
                {"enumlabel", type->labels[rank].text}});
    }
  });
}

void FillCollations(const SystemContext& context, SystemRows& rows) {
  const auto add = [&](const Collation& collation) {
    const Cell libc_locale = collation.is_icu ? Cell() : collation.locale;
    rows.Add({{"oid", collation.oid},
              {"collname", collation.name},
              {"collprovider", collation.is_icu ? 'i' : 'c'},
              {"collisdeterministic", collation.deterministic},
              {"collcollate", libc_locale},
              {"collctype", libc_locale},
              {"colliculocale", collation.is_icu ? collation.locale : Cell()}});
  };
  rows.SetUsual(
      {{"collnamespace", kPgCatalogOid}, {"collowner", kFirstRoleOid}, {"collencoding", -1}});
  rows.Add({{"oid", kDefaultCollationOid},
            {"collname", "default"},
            {"collprovider", 'd'},
            {"collisdeterministic", true}});
  for (const auto& collation : BuiltInCollations()) add(*collation);
  ForEachObject(context.catalog.database(), [&](const UserObject& object) {
    const auto* collation = object.As<Collation>();
    if (collation == nullptr) return;
    rows.SetUsual({{"collnamespace", object.schema}, {"collowner", object.owner}});
    add(*collation);
  });
}

}  // namespace

std::vector<SystemTable> TypeTables() {
  using enum Changes;
  return {
      {.name = "pg_type", .fill = FillTypes, .changes = kWithDefinitions, .rows_per_relation = 2},
      {.name = "pg_enum", .fill = FillEnums, .changes = kWithDefinitions},
      {.name = "pg_collation", .fill = FillCollations, .changes = kWithDefinitions},
  };
}

}  // namespace threescore
