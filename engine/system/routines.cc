#include "engine/system/routines.h"

#include <algorithm>
#include <map>

#include "engine/types/type_definition.h"

namespace threescore {
namespace {

// The fields of an anonymous record are OUT parameters.
void AddOutputs(const Type& result, RoutineFacts& facts) {
  if (result.id != TypeId::kRecord || result.children == nullptr || UserTypeOf(result)) return;
  for (size_t i = 0; i < result.children->size(); ++i) {
    facts.parameters.push_back({result.field_name(i), (*result.children)[i].oid(), 'o'});
  }
}

}  // namespace

RoutineFacts FactsOf(const BuiltInFunction& function) {
  RoutineFacts facts{.oid = function.oid,
                     .schema = function.schema,
                     .name = function.name,
                     .inputs = function.arguments,
                     .result = function.result,
                     .built_in = &function};
  for (const Oid type : function.arguments) facts.parameters.push_back({.type = type});
  const Signature* signature = function.signature;
  if (signature == nullptr) return facts;
  for (size_t i = 0; i < signature->argument_names.size(); ++i) {
    facts.parameters[i].name = signature->argument_names[i];
  }
  if (signature->variadic) facts.parameters.back().mode = 'v';
  facts.defaults = signature->defaults.size();
  AddOutputs(signature->result, facts);
  return facts;
}

RoutineFacts FactsOf(const UserObject& object) {
  const SqlFunction& function = *object.As<SqlFunction>();
  RoutineFacts facts{.oid = object.oid,
                     .schema = object.schema,
                     .owner = object.owner,
                     .name = object.name,
                     .result = function.result.oid(),
                     .user = &object};
  const bool has_several = std::ranges::count_if(function.modes, IsOutputMode) > 1;
  size_t outputs = 0;
  for (const char mode : function.modes) {
    const size_t output = IsOutputMode(mode) ? outputs++ : 0;
    if (IsInputMode(mode)) {
      const SqlFunction::Input& input = function.inputs[facts.inputs.size()];
      facts.inputs.push_back(input.type.oid());
      facts.parameters.push_back({input.name, input.type.oid(), mode});
      facts.defaults += input.default_value.has_value();
    } else if (has_several) {
      const std::string name = function.result.field_name(output);
      const bool was_unnamed = mode == 'o' && name == fmt::format("column{}", output + 1);
      facts.parameters.push_back(
          {was_unnamed ? "" : name, (*function.result.children)[output].oid(), mode});
    } else {
      facts.parameters.push_back({function.result_name, facts.result, mode});
    }
  }
  return facts;
}

std::optional<RoutineFacts> FindRoutine(Oid oid, const Database& database) {
  if (const auto* built_in = postgres::Find(BuiltInFunctions(), oid)) return FactsOf(*built_in);
  const UserObject* object = FindObject(database, oid);
  if (object == nullptr || object->As<SqlFunction>() == nullptr) return std::nullopt;
  return FactsOf(*object);
}

void ForEachRoutine(const Database& database,
                    const std::function<void(const RoutineFacts&)>& visit) {
  for (const BuiltInFunction& function : BuiltInFunctions()) visit(FactsOf(function));
  ForEachObject(database, [&](const UserObject& object) {
    if (object.As<SqlFunction>() != nullptr) visit(FactsOf(object));
  });
}

std::vector<RoutineFacts> RoutinesNamed(std::string_view schema, const std::string& name,
                                        const CatalogView& catalog) {
  static const auto kByName = [] {
    std::multimap<std::string_view, const BuiltInFunction*> by_name;
    for (const BuiltInFunction& each : BuiltInFunctions()) by_name.emplace(each.name, &each);
    return by_name;
  }();
  std::vector<RoutineFacts> found;
  const auto add = [&](RoutineFacts facts) {
    if (std::ranges::count(found, facts.inputs, &RoutineFacts::inputs) == 0)
      found.push_back(std::move(facts));
  };
  for (const Schema* each : schema.empty() ? catalog.SearchPath(/*implicit=*/true)
                                           : std::vector{catalog.FindSchema(schema)}) {
    if (each == nullptr || (schema.empty() && each->is_temporary())) continue;
    for (auto [next, end] = kByName.equal_range(name); next != end; ++next) {
      if (next->second->schema == each->oid) add(FactsOf(*next->second));
    }
    for (const UserObject* object :
         FindObjects(catalog.database(), ObjectClass::kFunction, each->oid, name)) {
      add(FactsOf(*object));
    }
  }
  return found;
}

}  // namespace threescore
