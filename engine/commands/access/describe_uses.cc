#include "engine/commands/access/describe_uses.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "engine/catalog/acl_lookup.h"
#include "engine/catalog/role_uses.h"
#include "engine/catalog/row_policy.h"
#include "engine/commands/user_objects.h"

namespace threescore::commands {
namespace {

constexpr size_t kMaxListedUses = 100;

// In the order of AclKind.
constexpr std::string_view kPlurals[] = {"relations", "",      "sequences",
                                         "functions", "types", "schemas"};

std::string Describe(const Relation& relation, const CatalogView& catalog) {
  return fmt::format("{} {}", Securable(relation).noun, catalog.DisplayName(relation));
}

std::string DescribeDefaults(Oid oid, const CatalogView& catalog) {
  std::string text;
  catalog.database().default_acls.ForEach([&](const DefaultAcl& entry) {
    if (entry.oid != oid) return;
    text = fmt::format("default privileges on new {} belonging to role {}",
                       kPlurals[static_cast<size_t>(entry.kind)],
                       catalog.catalog().roles.Find(entry.role)->name);
    if (entry.schema != 0)
      text += " in schema " + catalog.database().schemas.Find(entry.schema)->name;
  });
  return text;
}

std::string DescribeHolder(const RoleUse& use, const CatalogView& catalog) {
  using enum RoleUse::Holder;
  const Database& database = *use.database;
  if (use.holder == kDatabase) return "database " + database.name;
  if (use.holder == kSchema) return "schema " + database.schemas.Find(use.object)->name;
  if (use.holder == kObject) return DescribeObject(*FindObject(database, use.object), catalog);
  if (use.holder == kDefaultAcl) return DescribeDefaults(use.object, catalog);
  if (use.holder == kPolicy) {
    const Relation& table = *database.relations.Find(use.table);
    const auto policy = std::ranges::find(table.policies, use.object, &RowPolicy::oid);
    return fmt::format("policy {} on {}", (*policy)->name, Describe(table, catalog));
  }
  const Relation& relation = *database.relations.Find(use.object);
  if (use.column == 0) return Describe(relation, catalog);
  return fmt::format("column {} of {}",
                     std::ranges::find(relation.columns, use.column, &Field::id)->name,
                     Describe(relation, catalog));
}

}  // namespace

std::string DescribeRoleUses(Oid role, const CatalogView& catalog) {
  std::multimap<std::pair<Oid, FieldId>, RoleUse> here;
  std::map<std::string, size_t> elsewhere;
  ForEachRoleUse(catalog.catalog(), [&](const RoleUse& use) {
    if (use.role != role) return;
    if (use.database == &catalog.database() || use.holder == RoleUse::Holder::kDatabase) {
      here.emplace(std::pair(use.object, use.column), use);
    } else {
      ++elsewhere[use.database->name];
    }
  });
  std::vector<std::string> lines;
  for (const auto& [place, use] : here) {
    if (lines.size() == kMaxListedUses) {
      lines.push_back(fmt::format("and {} other objects", here.size() - kMaxListedUses));
      break;
    }
    const char* const relationship = use.kind == RoleUse::Kind::kOwner    ? "owner of"
                                     : use.kind == RoleUse::Kind::kPolicy ? "target of"
                                                                          : "privileges for";
    lines.push_back(fmt::format("{} {}", relationship, DescribeHolder(use, catalog)));
  }
  for (const auto& [database, count] : elsewhere) {
    lines.push_back(
        fmt::format("{} object{} in database {}", count, count == 1 ? "" : "s", database));
  }
  return absl::StrJoin(lines, "\n");
}

}  // namespace threescore::commands
