// The catalogs of databases, schemas and comments, and the functions that read comments.
#include "engine/catalog/row_policy.h"
#include "engine/catalog/user_types.h"
#include "engine/system/catalog_oids.h"
#include "engine/system/definition.h"
#include "engine/system/printing.h"
#include "engine/system/relation_facts.h"
#include "engine/types/collation.h"

namespace threescore {
namespace {

using OptionalText = std::optional<std::string>;

constexpr int kUtf8Encoding = 6;
constexpr std::string_view kOwnExtension = "threescore", kOwnExtensionVersion = "1.0";

void FillDatabases(const SystemContext& context, SystemRows& rows) {
  rows.SetUsual({{"encoding", kUtf8Encoding},
                 {"datlocprovider", 'c'},
                 {"dattablespace", kDefaultTablespaceOid},
                 {"datctype", "C.UTF-8"}});
  context.catalog.catalog().databases.ForEach([&](const Database& database) {
    rows.Add({{"oid", database.oid},
              {"datname", database.name},
              {"datdba", database.owner},
              {"datcollate", database.collation ? database.collation->name : "C.UTF-8"},
              {"datallowconn", database.connections.allowed},
              {"datconnlimit", database.connections.limit},
              {"datacl", AclCell(AclOf(database, database), context.catalog.catalog())}});
  });
}

void FillNamespaces(const SystemContext& context, SystemRows& rows) {
  context.catalog.database().schemas.ForEach([&](const Schema& schema) {
    rows.Add({{"oid", schema.oid},
              {"nspname", schema.name},
              {"nspowner", schema.owner},
              {"nspacl", AclCell(schema, context.catalog)}});
  });
}

void FillTablespaces(const SystemContext&, SystemRows& rows) {
  rows.Add(
      {{"oid", kDefaultTablespaceOid}, {"spcname", "pg_default"}, {"spcowner", kFirstRoleOid}});
}

// pg_dump leaves out what belongs to a built-in extension, and so the schema sys.
void FillExtensions(const SystemContext&, SystemRows& rows) {
  rows.Add({{"oid", kOwnExtensionOid},
            {"extname", kOwnExtension},
            {"extowner", kFirstRoleOid},
            {"extnamespace", kPgCatalogOid},
            {"extversion", kOwnExtensionVersion}});
}

void FillAvailableExtensions(const SystemContext&, SystemRows& rows) {
  rows.Add({{"name", kOwnExtension},
            {"default_version", kOwnExtensionVersion},
            {"installed_version", kOwnExtensionVersion}});
}

Listing ListingOf(const Comment& comment, const Database& database) {
  if (comment.is_on_constraint()) return {kPgConstraintOid, comment.part};
  return comment.part != 0 ? Listing{kPgClassOid, comment.object}
                           : ListingOf(comment.object, database);
}

// Calls visit(const RowPolicy&) for each that has a comment.
void ForEachDescribedPolicy(const Database& database, const auto& visit) {
  database.relations.ForEach([&](const Relation& table) {
    for (const auto& policy : table.policies) {
      if (!policy->comment.empty()) visit(*policy);
    }
  });
}

void FillDescriptions(const SystemContext& context, SystemRows& rows) {
  const Database& database = context.catalog.database();
  ForEachDescribedPolicy(database, [&](const RowPolicy& policy) {
    rows.Add({{"objoid", policy.oid}, {"classoid", kPgPolicyOid}, {"description", policy.comment}});
  });
  database.comments.ForEach([&](const Comment& comment) {
    if (comment.object == database.oid) return;
    const Listing listing = ListingOf(comment, database);
    rows.Add({{"objoid", listing.oid},
              {"classoid", listing.catalog},
              {"objsubid", comment.is_on_constraint() ? 0 : comment.part},
              {"description", comment.text}});
  });
}

OptionalText CommentOn(Oid object, uint32_t part, const Database& database) {
  const Comment* comment = database.comments.Find(std::pair(object, part));
  return comment != nullptr ? OptionalText(comment->text) : std::nullopt;
}

void FillSharedDescriptions(const SystemContext& context, SystemRows& rows) {
  context.catalog.catalog().roles.ForEach([&](const Role& role) {
    if (!role.comment.empty())
      rows.Add({{"objoid", role.oid}, {"classoid", kPgAuthidOid}, {"description", role.comment}});
  });
  context.catalog.catalog().databases.ForEach([&](const Database& database) {
    if (const OptionalText text = CommentOn(database.oid, 0, database)) {
      rows.Add({{"objoid", database.oid}, {"classoid", kPgDatabaseOid}, {"description", text}});
    }
  });
}

OptionalText ConstraintDescription(Oid constraint, const Database& database) {
  OptionalText text;
  database.comments.ForEach([&](const Comment& comment) {
    if (comment.is_on_constraint() && comment.part == constraint) text = comment.text;
  });
  return text;
}

OptionalText PolicyDescription(Oid oid, const Database& database) {
  OptionalText text;
  ForEachDescribedPolicy(database, [&](const RowPolicy& policy) {
    if (policy.oid == oid) text = policy.comment;
  });
  return text;
}

OptionalText AnyDescription(const CatalogView& catalog, int64_t oid) {
  const Database& database = catalog.database();
  const Oid object = DefinerOf(oid);
  if (object == database.oid || ListingOf(object, database).oid != oid) return std::nullopt;
  return CommentOn(object, 0, database);
}

OptionalText Description(const CatalogView& catalog, int64_t oid, std::string_view system_table) {
  const Database& database = catalog.database();
  const Relation* table = database.relations.Find(system_table, kPgCatalogOid);
  if (table == nullptr) return std::nullopt;
  if (table->oid == kPgConstraintOid) return ConstraintDescription(oid, database);
  if (table->oid == kPgPolicyOid) return PolicyDescription(oid, database);
  if (table->oid != ListingOf(DefinerOf(oid), database).catalog) return std::nullopt;
  return AnyDescription(catalog, oid);
}

OptionalText ColumnDescription(const CatalogView& catalog, int64_t relation, int64_t column) {
  if (catalog.FindRelation(relation) == nullptr || column >= kFirstUserOid) return std::nullopt;
  return CommentOn(relation, column, catalog.database());
}

OptionalText SharedDescription(const CatalogView& catalog, int64_t oid,
                               std::string_view system_table) {
  if (const Role* role = catalog.catalog().roles.Find(oid);
      role != nullptr && system_table == "pg_authid") {
    return role->comment.empty() ? std::nullopt : OptionalText(role->comment);
  }
  const Database* database = catalog.catalog().databases.Find(oid);
  if (database == nullptr || system_table != "pg_database") return std::nullopt;
  return CommentOn(oid, 0, *database);
}

}  // namespace

std::vector<SystemTable> DatabaseTables() {
  using enum Changes;
  return {
      {.name = "pg_database", .fill = FillDatabases},
      {.name = "pg_namespace", .fill = FillNamespaces, .changes = kWithDefinitions},
      {.name = "pg_extension", .fill = FillExtensions},
      {.name = "pg_available_extensions", .fill = FillAvailableExtensions},
      {.name = "pg_tablespace", .fill = FillTablespaces},
      {.name = "pg_description",
       .fill = FillDescriptions,
       .changes = kWithDefinitions,
       .rows_per_relation = 0.5},
      {.name = "pg_shdescription", .fill = FillSharedDescriptions},
  };
}

void RegisterDescriptionFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {
          {"obj_description", {kOid, kName}, kText, Rowwise<Description>, kReadsCatalog},
          {"obj_description", {kOid}, kText, Rowwise<AnyDescription>, kReadsCatalog},
          {"shobj_description", {kOid, kName}, kText, Rowwise<SharedDescription>, kReadsCatalog},
          {"col_description", {kOid, kInt4}, kText, Rowwise<ColumnDescription>, kReadsCatalog},
      });
}

}  // namespace threescore
