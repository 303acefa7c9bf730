#include "engine/binder/write_target.h"

#include <algorithm>
#include <array>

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

// Reads columns of a shared plan under new ids.
class SharedReader {
 public:
  SharedReader(Binding& binding, size_t index) : binding_(binding), scan_{index} {}

  ColumnId Read(ColumnId source) {
    const std::vector<Column>& offered = binding_.shared[scan_.index].plan->output;
    const Column& column = *std::ranges::find(offered, source, &Column::id);
    scan_.sources.push_back(source);
    return scan_.columns.emplace_back(binding_.NewColumn(column.type, column.name)).id;
  }
  PlanPtr Finish() { return binding_.Add(std::move(scan_)); }

 private:
  Binding& binding_;
  SharedScan scan_;
};

}  // namespace

WriteTarget::WriteTarget(Scope& scope, const ast::QualifiedName& name, const std::string& alias,
                         std::string_view command)
    : scope_(scope),
      binding_(scope.binding),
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

BoundWrite WriteTarget::Finish(PlanPtr plan, const std::vector<ast::SelectItem>& returning,
                               std::optional<ColumnId> inserted) {
  const Column report = binding_.NewColumn(TypeId::kBytea, "report");
  Write write{table().table, new_row_, report, std::nullopt, inserted};
  if (row_id_) write.deleted = row_id_->id;
  if (returning.empty()) {
    return {&table(), {binding_.Add(std::move(write), {plan}), {{report.name, {report.Ref()}}}}};
  }
  std::vector<Output> returned = BindReturning(returning, plan);
  return {&table(), WriteAndReturn(std::move(write), plan, std::move(returned))};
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

// The rows are computed once and read twice: Append(Write(rows), rows), each padded with NULLs.
BoundQuery WriteTarget::WriteAndReturn(Write write, PlanPtr plan, std::vector<Output> returned) {
  SharedReader to_write(binding_, binding_.shared.size()), to_return = to_write;
  binding_.shared.push_back({std::move(plan)});
  for (ColumnId& source : write.sources) source = to_write.Read(source);
  if (write.deleted) write.deleted = to_write.Read(*write.deleted);

  BoundQuery query{.outputs = std::move(returned)};
  query.outputs.insert(query.outputs.begin(), {write.column.name, {write.column.Ref()}});
  Append append{.sources = {{}, {}}};
  std::array<Project, 2> padding;
  for (Output& output : query.outputs) {
    const size_t arm = append.columns.empty() ? 0 : 1;
    const ColumnId column = output.value.expr->column;
    append.sources[arm].push_back(arm == 0 ? column : to_return.Read(column));
    const Column null = binding_.NewColumn(output.value.type(), output.name);
    append.sources[1 - arm].push_back(null.id);
    padding[1 - arm].columns.push_back(null);
    padding[1 - arm].exprs.push_back(MakeConstant(Value(), null.type));
    output.value.expr = append.columns.emplace_back(binding_.NewColumn(null.type, null.name)).Ref();
  }
  const PlanPtr written = binding_.Add(std::move(write), {to_write.Finish()});
  query.plan =
      binding_.Add(std::move(append), {binding_.Add(std::move(padding[0]), {written}),
                                       binding_.Add(std::move(padding[1]), {to_return.Finish()})});
  return query;
}

}  // namespace threescore::binder
