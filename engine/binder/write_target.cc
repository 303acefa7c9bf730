#include "engine/binder/write_target.h"

#include <algorithm>

#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/relations.h"

namespace threescore::binder {
namespace {

constexpr Clause kReturning{"RETURNING"};

const Relation& GetTable(Binding& binding, const ast::QualifiedName& name,
                         std::string_view command) {
  const Relation& relation = GetRelation(binding, name);
  if (relation.kind == RelationKind::kView) {
    throw NotSupported(fmt::format("{} on a view", command)).At(name.offset);
  }
  if (relation.kind == RelationKind::kSequence) {
    throw SqlError(SqlState::kWrongObjectType, "cannot change sequence \"{}\"", relation.name);
  }
  if (relation.kind == RelationKind::kSystemTable) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied for table {}",
                   relation.name);
  }
  return relation;
}

// Shares `plan`, and points `write` at a scan of it, which it returns.
PlanPtr ShareInput(Binding& binding, const PlanPtr& plan, Write& write) {
  SharedScan scan{binding.shared.size()};
  binding.shared.push_back({plan, /*may_inline=*/true});
  const auto read = [&](ColumnId& id) {
    const Column& column = *std::ranges::find(plan->output, id, &Column::id);
    scan.sources.push_back(id);
    id = scan.columns.emplace_back(binding.NewColumn(column.type, column.name)).id;
  };
  std::ranges::for_each(write.sources, read);
  if (write.deleted) read(*write.deleted);
  return binding.Add(std::move(scan));
}

}  // namespace

WriteTarget::WriteTarget(Scope& scope, const ast::QualifiedName& name, const std::string& alias,
                         std::string_view command)
    : scope_(scope),
      binding_(scope.binding),
      command_(command),
      names_(scope.tables.emplace_back(ScopeTable{.name = alias.empty() ? name.name : alias,
                                                  .relation = &GetTable(binding_, name, command),
                                                  .has_alias = !alias.empty()})) {}

void WriteTarget::NameColumns(std::span<const Column> columns) {
  names_.columns.clear();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = table().columns[i];
    names_.columns.push_back({field.name, columns[i].Ref(), table().oid, field.id});
  }
}

PlanPtr WriteTarget::ScanOldRows() {
  Scan scan{table().table};
  for (const Field& field : table().columns) {
    old_row_.push_back(scan.columns.emplace_back(binding_.NewColumn(field.type, field.name)).Ref());
    scan.fields.push_back(field.id);
  }
  NameColumns(scan.columns);
  const Field& id = scan.table->shape.FieldById(kRowIdField);
  row_id_ = scan.columns.emplace_back(binding_.NewColumn(id.type, id.name));
  scan.fields.push_back(id.id);
  return binding_.Add(std::move(scan));
}

PlanPtr WriteTarget::OncePerOldRow(PlanPtr plan) const {
  GroupLimit first{.keys = {row_id().id}, .count = MakeConstant(Value(int64_t{1}), TypeId::kInt8)};
  // The id implies them, but they show that rows which lie by them need not move.
  for (size_t i = 0; i < old_row_.size(); ++i) {
    if (std::ranges::count(table().table->shape.hash_keys, table().columns[i].id) > 0) {
      first.keys.push_back(old_row_[i]->column);
    }
  }
  return binding_.Add(std::move(first), {std::move(plan)});
}

void WriteTarget::SetNewRow(const RowValues& values, PlanPtr& plan) {
  const std::vector<Column> columns = CompleteRow(binding_, table(), values, plan);
  NameColumns(columns);
  for (const Column& column : columns) new_row_.push_back(column.id);
}

ReturnedRows WriteTarget::Finish(PlanPtr plan, const std::vector<ast::SelectItem>& returning,
                                 std::optional<ColumnId> inserted) {
  const Column report = binding_.NewColumn(TypeId::kBytea, "report");
  Write write{table().table, new_row_, report, std::nullopt, inserted};
  if (row_id_) write.deleted = row_id_->id;
  ReturnedRows returned;
  if (!returning.empty()) {
    returned.columns = ScopeColumnsOf({.outputs = BindReturning(returning, plan)});
    returned.shared = binding_.shared.size();
    plan = ShareInput(binding_, plan, write);
  }
  binding_.writes.push_back({{table().table, command_}, binding_.Add(std::move(write), {plan})});
  return returned;
}

std::vector<Output> WriteTarget::BindReturning(const std::vector<ast::SelectItem>& items,
                                               PlanPtr& plan) {
  scope_.clause = &kReturning;
  std::vector<Output> outputs = BindPlainSelectList(scope_, items);
  if (outputs.empty()) {
    throw SqlError(SqlState::kSyntaxError, "RETURNING must have at least one column")
        .At(items[0].expr->offset);
  }
  Projection projection(binding_, *plan, Projection::Repeats::kGetOwnColumn);
  for (Output& output : outputs) {
    output.value.expr = projection.Add(UnknownAsText(binding_, output.value), output.name).Ref();
  }
  plan = projection.Finish(plan);
  return outputs;
}

}  // namespace threescore::binder
