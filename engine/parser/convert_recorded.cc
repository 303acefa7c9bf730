// Converter: what PostgreSQL can be told about storage, statistics and replication, which is only
// recorded.
#include <algorithm>

#include "engine/parser/converter.h"
#include "engine/parser/table_options.h"

namespace threescore {
namespace {

using Action = ast::Alter::Action;

constexpr char kUnlogged = 'u';  // RangeVar::relpersistence

constexpr std::pair<AlterTableType, Action::Kind> kRecordedKinds[] = {
    {AT_SetRelOptions, Action::Kind::kSetParameters},
    {AT_SetOptions, Action::Kind::kSetParameters},
    {AT_ResetRelOptions, Action::Kind::kResetParameters},
    {AT_ResetOptions, Action::Kind::kResetParameters},
    {AT_SetStatistics, Action::Kind::kSetStatistics},
    {AT_SetStorage, Action::Kind::kSetStorage},
    {AT_SetCompression, Action::Kind::kSetCompression},
    {AT_SetLogged, Action::Kind::kSetLogged},
    {AT_SetUnLogged, Action::Kind::kSetUnlogged},
    {AT_ReplicaIdentity, Action::Kind::kReplicaIdentity},
    {AT_ClusterOn, Action::Kind::kClusterOn},
    {AT_DropCluster, Action::Kind::kClusterOn}};

// Those that ask for what is so already.
bool ChangesNothing(const AlterTableCmd& command) {
  return command.subtype == AT_DropOids || command.subtype == AT_SetTableSpace ||
         command.subtype == AT_SetAccessMethod;
}

std::string NameOf(const DefElem& option) {
  return option.defnamespace != nullptr ? fmt::format("{}.{}", option.defnamespace, option.defname)
                                        : option.defname;
}

}  // namespace

void Converter::RequireDefaultStorage(const char* tablespace, const char* access_method) const {
  Refuse(tablespace != nullptr && std::string_view(tablespace) != "pg_default", "TABLESPACE");
  const std::string_view method = access_method != nullptr ? access_method : "heap";
  Refuse(method != "heap" && method != "columnstore", "a table access method");
}

// A bare word arrives as a type's name.
std::string Converter::Parameter(const DefElem& option) const {
  const Node* value = option.arg;
  if (value != nullptr && IsA(value, TypeName)) {
    return NameOf(option) + '=' + Strings(NodeAs<TypeName>(value).names).back();
  }
  return NameOf(option) + '=' + (value != nullptr ? OptionValue(value) : "true");
}

std::vector<std::string> Converter::Parameters(const List* options) const {
  std::vector<std::string> parameters;
  for (const DefElem* option : Items<DefElem>(options)) parameters.push_back(Parameter(*option));
  return parameters;
}

ast::Recorded Converter::Recorded(const RangeVar& relation, const List* options) const {
  ast::Recorded recorded{.unlogged = relation.relpersistence == kUnlogged};
  for (const DefElem* option : Items<DefElem>(options)) {
    const std::string name = NameOf(*option);
    if (IsTableOption(name)) continue;
    if (name == "location") {
      Refuse(option->arg == nullptr || !IsA(option->arg, TypeName), "table option \"location\"",
             option->location);
      continue;
    }
    std::string parameter = Parameter(*option);
    if (parameter == "oids=false" || parameter == "oids=off" || parameter == "oids=0") continue;
    Refuse(name == "oids", "a table WITH OIDS", option->location);
    recorded.parameters.push_back(std::move(parameter));
  }
  return recorded;
}

std::optional<Action> Converter::RecordedAction(const AlterTableCmd& command) const {
  using enum Action::Kind;
  if (ChangesNothing(command)) {
    RequireDefaultStorage(command.subtype == AT_SetTableSpace ? command.name : nullptr,
                          command.subtype == AT_SetAccessMethod ? command.name : nullptr);
    return Action{.kind = kResetParameters};
  }
  const auto* known = std::ranges::find(kRecordedKinds, command.subtype,
                                        [](const auto& each) { return each.first; });
  if (known == std::end(kRecordedKinds)) return std::nullopt;
  Action action{.kind = known->second, .name = command.name != nullptr ? command.name : ""};
  if (action.kind == kSetParameters) {
    action.words = Parameters(&NodeAs<List>(command.def));
  } else if (action.kind == kResetParameters) {
    for (const DefElem* option : Items<DefElem>(&NodeAs<List>(command.def))) {
      if (option->arg != nullptr) {
        throw SqlError(SqlState::kSyntaxError, "RESET must not include values for parameters");
      }
      action.words.push_back(NameOf(*option));
    }
  } else if (action.kind == kReplicaIdentity) {
    const auto& identity = NodeAs<ReplicaIdentityStmt>(command.def);
    action.words = {std::string(1, identity.identity_type)};
    if (identity.name != nullptr) action.new_name = identity.name;
  } else if (action.kind == kClusterOn) {
    action.new_name = std::exchange(action.name, "");
  } else if (command.def != nullptr) {
    action.words = {OptionValue(command.def)};
    if (command.name == nullptr) action.name = std::to_string(command.num);
  }
  return action;
}

}  // namespace threescore
