// Functions, built in or not, in the one form in which the system tables tell of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/catalog/user_object.h"
#include "engine/system/built_ins.h"

namespace threescore {

// Of the letters of proargmodes.
inline bool IsInputMode(char mode) { return mode != 'o' && mode != 't'; }
inline bool IsOutputMode(char mode) { return mode != 'i' && mode != 'v'; }

struct RoutineFacts {
  struct Parameter {
    std::string name;  // Or "".
    Oid type = 0;
    char mode = 'i';  // As in pg_proc.
  };

  Oid oid = 0, schema = 0, owner = kFirstRoleOid;
  std::string_view name;
  std::vector<Oid> inputs;
  std::vector<Parameter> parameters;  // The outputs too.
  Oid result = 0;
  size_t defaults = 0;
  // Just one is set.
  const BuiltInFunction* built_in = nullptr;
  const UserObject* user = nullptr;
};

RoutineFacts FactsOf(const BuiltInFunction& function);
// Requires a function.
RoutineFacts FactsOf(const UserObject& function);
std::optional<RoutineFacts> FindRoutine(Oid oid, const Database& database);
void ForEachRoutine(const Database& database,
                    const std::function<void(const RoutineFacts&)>& visit);

// Those that a call of the name may mean, in the order of the search path if it has no schema.
// One is left out if an earlier one has the same inputs.
std::vector<RoutineFacts> RoutinesNamed(std::string_view schema, const std::string& name,
                                        const CatalogView& catalog);

}  // namespace threescore
