#include "engine/catalog/row_policy.h"

#include <algorithm>

#include "engine/types/text_form.h"

namespace threescore {

std::vector<const PolicyCondition*> RowPolicy::Conditions() const {
  std::vector<const PolicyCondition*> conditions;
  if (old_rows) conditions.push_back(&*old_rows);
  if (new_rows) conditions.push_back(&*new_rows);
  return conditions;
}

std::vector<PolicyOnTable> PoliciesReading(Oid relation, FieldId column, const Database& database) {
  const auto reads = [&](const PolicyCondition* condition) {
    return std::ranges::any_of(condition->used_columns, [&](const ColumnUse& use) {
      return use.relation == relation && use.field == column;
    });
  };
  std::vector<PolicyOnTable> found;
  database.relations.ForEach([&](const Relation& table) {
    for (const auto& policy : table.policies) {
      if (std::ranges::any_of(policy->Conditions(), reads)) found.push_back({&table, policy.get()});
    }
  });
  return found;
}

std::optional<std::string_view> ViewOption(const Relation& view, std::string_view name) {
  for (const std::string_view option : view.view_options) {
    if (option.substr(0, option.find('=')) == name) return option.substr(name.size() + 1);
  }
  return std::nullopt;
}

bool ViewOptionIsOn(const Relation& view, std::string_view name) {
  const std::optional<std::string_view> value = ViewOption(view, name);
  return value && ParseText(TypeId::kBool, *value, {}).IdenticalTo(Value::Bool(true));
}

}  // namespace threescore
