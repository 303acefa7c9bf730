#include "engine/binder/binder.h"

#include <algorithm>

#include "engine/binder/access.h"
#include "engine/binder/collations.h"
#include "engine/binder/query.h"
#include "engine/binder/relations.h"
#include "engine/binder/shared_plans.h"
#include "engine/binder/stored_text.h"
#include "engine/binder/writes.h"
#include "engine/catalog/object_uses.h"

namespace threescore {
namespace {

using binder::Binding;

void CheckParameters(const Binding& binding) {
  const std::vector<Type>& types = binding.parameter_types;
  for (const auto& [index, offset] : binding.untyped_parameters) {
    if (types[index].id == TypeId::kUnknown) continue;
    throw SqlError(SqlState::kAmbiguousParameter, "could not determine data type of parameter ${}",
                   index + 1)
        .At(offset);
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].id != TypeId::kUnknown) continue;
    throw SqlError(SqlState::kIndeterminateDatatype,
                   "could not determine data type of parameter ${}", i + 1);
  }
}

BoundStatement Finish(Binding& binding, const binder::BoundQuery& query) {
  CheckParameters(binding);
  BoundStatement statement{.query = AssembleQuery(binding, query.plan),
                           .parameter_types = binding.parameter_types,
                           .reads_sequence = binding.reads_sequence};
  for (const binder::Output& output : query.outputs) {
    statement.query.result.push_back(output.value.expr->column);
    statement.columns.push_back(
        {output.name, binder::AsColumnType(output.value.type()), output.table, output.field});
  }
  std::set<Oid> dependencies = binding.used_keys;
  for (const auto& [name, relation] : binding.named_relations) dependencies.insert(relation->oid);
  statement.dependencies.assign(dependencies.begin(), dependencies.end());
  return statement;
}

// Has no plan if there is no RETURNING.
binder::BoundQuery BindReturnedRows(Binding& binding, const ast::Statement& statement) {
  const binder::ReturnedRows returned = binder::BindChange(binding, nullptr, statement);
  if (returned.columns.empty()) return {};
  const binder::Source source = ReadSharedPlan(binding, returned.shared, returned.columns);
  binder::BoundQuery rows{source.plan};
  for (const binder::ScopeColumn& column : source.columns) {
    rows.outputs.push_back({column.name, {column.value}, column.table, column.field});
  }
  return rows;
}

}  // namespace

BoundStatement BindQuery(const ast::Query& query, const BindContext& context) {
  return binder::BindUntilSettled(context, [&](Binding& binding) {
    return Finish(binding, BindTypedQuery(binding, nullptr, query));
  });
}

bool IsWrite(const ast::Statement& statement) {
  const auto* query = statement.As<ast::Query>();
  if (query == nullptr) return binder::WithClauseOf(statement) != nullptr;
  return std::ranges::any_of(query->with, [](const auto& table) { return table.write != nullptr; });
}

BoundStatement binder::FinishWrites(Binding& binding, const BoundQuery& rows) {
  BoundStatement bound = Finish(binding, RunWritesBeside(binding, rows));
  for (const PlannedWrite& write : binding.writes) bound.targets.push_back(write.target);
  bound.columns.erase(bound.columns.begin(), bound.columns.begin() + std::ssize(bound.targets));
  return bound;
}

BoundStatement BindWrite(const ast::Statement& statement, const BindContext& context) {
  return binder::BindUntilSettled(context, [&](Binding& binding) {
    binding.writable_with = binder::WithClauseOf(statement);
    const auto* query = statement.As<ast::Query>();
    const binder::BoundQuery rows = query != nullptr ? BindTypedQuery(binding, nullptr, *query)
                                                     : BindReturnedRows(binding, statement);
    BoundStatement bound = FinishWrites(binding, rows);
    if (query == nullptr) bound.command = bound.targets.back().command;
    return bound;
  });
}

BoundStatement WriteResultTo(std::shared_ptr<const TableVersion> table, BoundStatement query) {
  Query& plan = query.query;
  CHECK(plan.result.size() == table->shape.fields.size());
  const Column report{plan.next_column++, TypeId::kBytea, "report"};
  plan.root = MakePlan(Write{table, std::exchange(plan.result, {report.id}), report}, {plan.root});
  query.columns.clear();
  query.command = "INSERT";
  query.targets = {{std::move(table), query.command}};
  return query;
}

BoundView BindView(const ast::Query& query, std::string_view statement_text,
                   const BindContext& context) {
  const BindContext without_parameters{.catalog = context.catalog,
                                       .environment = context.environment,
                                       .cancellation = context.cancellation,
                                       .checks_privileges = false};
  Binding binding(without_parameters);
  binding.inlines_calls = false;
  BoundStatement bound = Finish(binding, BindTypedQuery(binding, nullptr, query));
  // It may read the fields of a row type that it does not name.
  std::set<Oid> dependencies(bound.dependencies.begin(), bound.dependencies.end());
  for (const auto& [relation, field] : binding.named_columns) dependencies.insert(relation);
  bound.dependencies.assign(dependencies.begin(), dependencies.end());
  return {ViewDefinition(binding, statement_text), std::move(bound.columns),
          std::move(bound.dependencies), NamedColumns(binding), UsesOf(binding.named_objects)};
}

}  // namespace threescore
