#include "engine/commands/type_ranges.h"

#include "engine/binder/tsql.h"
#include "engine/commands/table_editor.h"

namespace threescore::commands {
namespace {

constexpr std::string_view kLabel = "typerange";

}  // namespace

std::optional<ast::Check> TypeRangeOf(const Field& column, const ast::TypeName& type,
                                      const Relation& table, const CatalogView& catalog) {
  std::optional<ast::Check> check =
      binder::ImpliedCheck({.name = column.name, .type = type}, column.type);
  if (!check) return std::nullopt;
  check->name = ChooseName(table.name, column.name, kLabel, [&](const std::string& candidate) {
    return IsConstraintName(candidate, table, catalog);
  });
  return check;
}

bool IsTypeRangeOf(const Field& column, const CheckConstraint& check) {
  const std::string_view name = check.name;
  return check.condition.Reads(column.id) &&
         name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with(kLabel);
}

}  // namespace threescore::commands
