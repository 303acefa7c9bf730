// The catalogs of functions, operators and casts, and of what indexes are said to be made of.
#include <fmt/ranges.h>

#include <set>

#include "engine/catalog/user_types.h"
#include "engine/system/catalog_oids.h"
#include "engine/system/definition.h"
#include "engine/system/node_tree.h"
#include "engine/system/printing.h"
#include "engine/system/routines.h"
#include "engine/types/catalog_types.h"
#include "engine/types/identifier.h"

namespace threescore {
namespace {

constexpr double kRowsOfSet = 1000;

Oid VariadicElement(const RoutineFacts& routine, const Database& database) {
  const auto last = std::ranges::find(routine.parameters, 'v', &RoutineFacts::Parameter::mode);
  if (last == routine.parameters.end()) return 0;
  if (last->type == static_cast<Oid>(TypeId::kArray)) return static_cast<Oid>(TypeId::kAnyElement);
  const std::optional<Type> array = FindType(database, last->type);
  return array ? array->element().oid() : last->type;
}

void SetImplementation(const BuiltInFunction& function, SystemRows& rows) {
  rows.SetUsual({{"prolang", kInternalLanguageOid},
                 {"procost", 1.0},
                 {"prorows", function.returns_set ? kRowsOfSet : 0},
                 {"prokind", function.kind},
                 {"proisstrict", function.strict},
                 {"proretset", function.returns_set},
                 {"provolatile", function.volatility},
                 {"proparallel", 's'},
                 {"prosrc", function.name}});
}

void SetImplementation(const UserObject& object, SystemRows& rows) {
  using enum NodeTree::Kind;
  const SqlFunction& function = *object.As<SqlFunction>();
  const bool has_defaults = !function.inputs.empty() && function.inputs.back().default_value;
  std::vector<std::string> settings;
  if (function.search_path) {
    std::vector<std::string> schemas;
    for (const std::string& schema : *function.search_path)
      schemas.push_back(QuoteIdentifier(schema));
    settings.push_back(fmt::format(
        "search_path={}", schemas.empty() ? "\"\"" : fmt::to_string(fmt::join(schemas, ", "))));
  }
  rows.SetUsual(
      {{"prolang", kSqlLanguageOid},
       {"procost", function.cost},
       {"prorows", function.rows},
       {"prokind", 'f'},
       {"prosecdef", function.security_definer},
       {"proleakproof", function.leakproof},
       {"proisstrict", function.strict},
       {"proretset", function.returns_set},
       {"provolatile", function.volatility},
       {"proparallel", function.parallel},
       {"proargdefaults",
        has_defaults ? NodeTree{kArgumentDefaults, object.oid}.ToString() : Cell()},
       {"prosrc", function.has_string_body ? function.body : ""},
       {"prosqlbody", function.has_string_body ? Cell() : NodeTree{kQuery, object.oid}.ToString()},
       {"proconfig", NullIfEmpty(settings)}});
}

void FillFunctions(const SystemContext& context, SystemRows& rows) {
  const Database& database = context.catalog.database();
  ForEachRoutine(database, [&](const RoutineFacts& routine) {
    routine.user != nullptr ? SetImplementation(*routine.user, rows)
                            : SetImplementation(*routine.built_in, rows);
    std::vector<Oid> types;
    std::vector<char> modes;
    std::vector<std::string> names;
    bool all_inputs = true, any_name = false;
    for (const RoutineFacts::Parameter& parameter : routine.parameters) {
      types.push_back(parameter.type);
      modes.push_back(parameter.mode);
      names.push_back(parameter.name);
      all_inputs &= parameter.mode == 'i';
      any_name |= !parameter.name.empty();
    }
    rows.Add(
        {{"oid", routine.oid},
         {"proname", routine.name},
         {"pronamespace", routine.schema},
         {"proowner", routine.owner},
         {"provariadic", VariadicElement(routine, database)},
         {"pronargs", routine.inputs.size()},
         {"pronargdefaults", routine.defaults},
         {"prorettype", routine.result},
         {"proargtypes", ZeroBased(Cell(routine.inputs).value.items())},
         {"proallargtypes", all_inputs ? Cell() : types},
         {"proargmodes", all_inputs ? Cell() : modes},
         {"proargnames", any_name ? names : Cell()},
         {"proacl", routine.user != nullptr ? AclCell(*routine.user, context.catalog) : Cell()}});
  });
}

void FillAggregates(const SystemContext&, SystemRows& rows) {
  using enum AggregateFunction::Kind;
  constexpr Oid kInternalTypeOid = 2281;
  rows.SetUsual(
      {{"aggfinalmodify", 'r'}, {"aggmfinalmodify", 'r'}, {"aggtranstype", kInternalTypeOid}});
  for (const BuiltInFunction& function : BuiltInFunctions()) {
    if (function.kind != 'a') continue;
    const auto kind = static_cast<const AggregateFunction*>(function.signature)->kind;
    rows.Add({{"aggfnoid", function.oid},
              {"aggkind", kind == kPlain        ? 'n'
                          : kind == kOrderedSet ? 'o'
                                                : 'h'},
              {"aggnumdirectargs",
               kind == kPlain ? 0 : function.arguments.size() - (kind == kOrderedSet)}});
  }
}

void FillOperators(const SystemContext&, SystemRows& rows) {
  rows.SetUsual({{"oprnamespace", kPgCatalogOid}, {"oprowner", kFirstRoleOid}});
  for (const postgres::OperatorFacts& facts : BuiltInOperators()) {
    rows.Add({{"oid", facts.oid},
              {"oprname", facts.name},
              {"oprkind", facts.left == 0 ? 'l' : 'b'},
              {"oprcanmerge", facts.merges},
              {"oprcanhash", facts.hashes},
              {"oprleft", facts.left},
              {"oprright", facts.right},
              {"oprresult", facts.result},
              {"oprcom", facts.commutator},
              {"oprnegate", facts.negator},
              {"oprcode", facts.function}});
  }
}

void FillCasts(const SystemContext&, SystemRows& rows) {
  for (const postgres::CastFacts& facts : BuiltInCasts()) {
    rows.Add({{"oid", facts.oid},
              {"castsource", facts.source},
              {"casttarget", facts.target},
              {"castfunc", facts.function},
              {"castcontext", facts.context},
              {"castmethod", facts.method}});
  }
}

void FillLanguages(const SystemContext&, SystemRows& rows) {
  rows.SetUsual({{"lanowner", kFirstRoleOid}});
  rows.Add({{"oid", kInternalLanguageOid}, {"lanname", "internal"}});
  rows.Add({{"oid", kSqlLanguageOid}, {"lanname", "sql"}, {"lanpltrusted", true}});
}

void FillAccessMethods(const SystemContext&, SystemRows& rows) {
  rows.Add({{"oid", kColumnstoreOid},
            {"amname", "columnstore"},
            {"amhandler", kTableMethodHandlerOid},
            {"amtype", 't'}});
  for (const postgres::AccessMethodFacts& method : postgres::IndexMethods()) {
    rows.Add({{"oid", method.oid},
              {"amname", method.name},
              {"amhandler", method.handler},
              {"amtype", 'i'}});
  }
}

void FillOperatorClasses(const SystemContext&, SystemRows& rows) {
  rows.SetUsual({{"opcnamespace", kPgCatalogOid}, {"opcowner", kFirstRoleOid}});
  for (const postgres::OperatorClassFacts& facts : BuiltInOperatorClasses()) {
    rows.Add({{"oid", facts.oid},
              {"opcmethod", facts.method},
              {"opcname", facts.name},
              {"opcfamily", facts.family},
              {"opcintype", facts.type},
              {"opcdefault", facts.is_default}});
  }
}

void FillOperatorFamilies(const SystemContext&, SystemRows& rows) {
  rows.SetUsual({{"opfnamespace", kPgCatalogOid}, {"opfowner", kFirstRoleOid}});
  std::set<Oid> listed;
  for (const postgres::OperatorClassFacts& facts : BuiltInOperatorClasses()) {
    if (!listed.insert(facts.family).second) continue;
    rows.Add({{"oid", facts.family}, {"opfmethod", facts.method}, {"opfname", facts.family_name}});
  }
}

}  // namespace

std::vector<SystemTable> FunctionTables() {
  using enum Changes;
  return {
      {.name = "pg_proc", .fill = FillFunctions, .changes = kWithDefinitions},
      {.name = "pg_aggregate", .fill = FillAggregates, .changes = kWithDefinitions},
      {.name = "pg_operator", .fill = FillOperators, .changes = kWithDefinitions},
      {.name = "pg_cast", .fill = FillCasts, .changes = kWithDefinitions},
      {.name = "pg_language", .fill = FillLanguages},
      {.name = "pg_am", .fill = FillAccessMethods},
      {.name = "pg_opclass", .fill = FillOperatorClasses, .changes = kWithDefinitions},
      {.name = "pg_opfamily", .fill = FillOperatorFamilies, .changes = kWithDefinitions},
  };
}

}  // namespace threescore
