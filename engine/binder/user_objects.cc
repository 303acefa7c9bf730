#include "engine/binder/user_objects.h"

#include <algorithm>
#include <iterator>

#include "engine/binder/deferred.h"
#include "engine/binder/domains.h"
#include "engine/binder/expressions.h"
#include "engine/binder/object_names.h"
#include "engine/binder/relations.h"
#include "engine/binder/shared_plans.h"
#include "engine/binder/sql_functions.h"
#include "engine/binder/stored_text.h"
#include "engine/binder/table_rules.h"
#include "engine/catalog/object_uses.h"
#include "engine/parser/parser.h"

namespace threescore {
namespace {

using binder::Binding;

// Only a call tells what such an argument is.
bool HasOpenTypes(const SqlFunction& function) {
  return std::ranges::any_of(function.inputs,
                             [](const auto& input) { return IsPolymorphic(input.type); });
}

}  // namespace

std::optional<Type> FindNamedType(const ast::QualifiedName& name, const BindContext& context) {
  Binding binding(context);
  return FindType(binding, name);
}

Type BindSignatureType(const ast::TypeName& name, const BindContext& context) {
  Binding binding(context);
  return BindSignatureType(binding, name);
}

std::shared_ptr<const Collation> GetCollation(const ast::QualifiedName& name,
                                              const BindContext& context) {
  Binding binding(context);
  return GetCollation(binding, name);
}

std::vector<const UserObject*> FindFunctions(const ast::QualifiedName& name,
                                             const BindContext& context) {
  std::vector<const UserObject*> functions = FindFunctions(Binding(context), name);
  std::erase(functions, nullptr);
  return functions;
}

void CheckStringBody(const UserObject& function, int offset, const BindContext& context) {
  const SqlFunction& definition = *function.As<SqlFunction>();
  const CatalogView catalog = definition.search_path
                                  ? context.catalog.WithSearchPath(*definition.search_path)
                                  : context.catalog;
  const BindContext body_context{.catalog = catalog,
                                 .environment = context.environment,
                                 .cancellation = context.cancellation,
                                 .checks_privileges = false};
  Binding binding(body_context);
  binding.open_texts.push_back(function.oid);
  try {
    const ast::QueryPtr body = ast::FunctionQuery(Parse(definition.body));
    if (!HasOpenTypes(definition)) CheckFunctionBody(binding, function, *body);
  } catch (const SqlError& error) {
    throw SqlError(error.state(), "{}", error.message())
        .Detail("{}", error.detail())
        .Hint("{}", error.hint())
        .Context(fmt::format("SQL function \"{}\"", function.name))
        .At(offset >= 0 && error.offset() >= 0 ? offset + error.offset() : -1);
  }
}

void DefineBody(const ast::Query& body, std::string_view statement_text, UserObject& function,
                const BindContext& context) {
  auto& definition = std::get<SqlFunction>(function.definition);
  if (HasOpenTypes(definition)) {
    throw SqlError(SqlState::kInvalidFunctionDefinition,
                   "SQL function with unquoted function body cannot have polymorphic arguments");
  }
  const BindContext without_parameters{.catalog = context.catalog,
                                       .environment = context.environment,
                                       .cancellation = context.cancellation,
                                       .checks_privileges = false};
  Binding binding(without_parameters);
  binding.inlines_calls = false;
  binding.open_texts.push_back(function.oid);
  CheckFunctionBody(binding, function, body);
  definition.has_string_body = false;
  definition.body = ViewDefinition(binding, statement_text);
  function.dependencies = UsesOf(binding.named_objects);
  for (const auto& [name, relation] : binding.named_relations)
    function.dependencies.push_back(relation->oid);
  std::ranges::copy(binding.used_keys, std::back_inserter(function.dependencies));
  function.used_columns = NamedColumns(binding);
}

BoundStatement BindDomainVerification(const Relation& table, const Field& column,
                                      const BindContext& context) {
  Binding binding(context);
  const Column value = binding.NewColumn(column.type, column.name);
  PlanPtr plan = binding.Add(Scan{table.table, {value}, {column.id}});
  // Never true, but only running the checks shows that.
  AddFilter(
      binding, plan,
      MakeCompare(CompareOp::kNotEqual, MakeIsNull(CheckDomains(binding, value.Ref(), Type())),
                  MakeIsNull(value.Ref())));
  return {.query = AssembleQuery(binding, plan)};
}

BoundStatement BindGrownRows(const Relation& before, const Relation& after,
                             const BindContext& context) {
  TableRework rework;
  for (size_t i = 0; i < before.columns.size(); ++i) {
    const Field& column = before.columns[i];
    if (column.type.children == nullptr) continue;
    rework.values[column.id] = binder::CallBuiltIn(
        "add_fields", {MakeColumn(column.id, column.type)}, after.columns[i].type);
  }
  return BindRework(before, after, rework, context);
}

BoundStatement BindStoredQuery(const Relation& view, const BindContext& context) {
  Binding binding(context);
  const binder::BoundQuery query = ExpandView(binding, view);
  BoundStatement bound{.query = AssembleQuery(binding, query.plan)};
  for (const binder::Output& output : query.outputs) {
    const Field& column = view.columns[bound.query.result.size()];
    if (!binder::SameBaseType(output.value.type(), column.type)) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     R"(column "{}" of materialized view "{}" has changed its type)", column.name,
                     view.name);
    }
    bound.query.result.push_back(output.value.expr->column);
  }
  return bound;
}

}  // namespace threescore
