// What CREATE POLICY stores, and the options with which a view guards its rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

// Held as a view is, whose query is SELECT FROM table WHERE (condition).
struct PolicyCondition {
  std::string definition;
  std::vector<Oid> uses;  // The other relations, and the users' objects, that it names.
  std::vector<ColumnUse> used_columns;

  static auto Fields(auto& self) { return std::tie(self.definition, self.uses, self.used_columns); }
};

struct RowPolicy {
  // The letters are those of pg_policy.
  enum class Command : uint8_t {
    kAll = '*',
    kSelect = 'r',
    kInsert = 'a',
    kUpdate = 'w',
    kDelete = 'd'
  };

  // Those of the two that it has.
  std::vector<const PolicyCondition*> Conditions() const;

  Oid oid = 0;
  std::string name;
  Command command = Command::kAll;
  bool permissive = true;
  std::vector<Oid> roles;                   // Or only kPublicRole.
  std::optional<PolicyCondition> old_rows;  // USING
  std::optional<PolicyCondition> new_rows;  // WITH CHECK
  std::string comment;

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.command, self.permissive, self.roles, self.old_rows,
                    self.new_rows, self.comment);
  }
};

struct PolicyOnTable {
  const Relation* table;
  const RowPolicy* policy;
};
// Those whose conditions name the column.
std::vector<PolicyOnTable> PoliciesReading(Oid relation, FieldId column, const Database& database);

// As it was written. Nullopt if the view does not have the option.
std::optional<std::string_view> ViewOption(const Relation& view, std::string_view name);
bool ViewOptionIsOn(const Relation& view, std::string_view name);

}  // namespace threescore
