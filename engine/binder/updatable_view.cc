#include "engine/binder/updatable_view.h"

#include <algorithm>

#include "engine/binder/relations.h"

namespace threescore::binder {
namespace {

// Whether the step keeps or drops each row of its first input, as the joins of subqueries do.
bool PassesRows(const Plan& plan) {
  const auto* join = plan.As<Join>();
  if (join != nullptr) return join->kind == JoinKind::kSingle || join->kind == JoinKind::kMark;
  return plan.As<Project>() || plan.As<Filter>() || plan.As<Sort>();
}

// What is said of views that end in this step in place of a table.
std::string_view Obstacle(const Plan& plan) {
  if (plan.As<Aggregate>()) return "containing DISTINCT, GROUP BY or aggregate functions";
  if (plan.As<Limit>() || plan.As<GroupLimit>()) return "containing LIMIT, OFFSET or DISTINCT ON";
  if (plan.As<Append>()) return "containing UNION, INTERSECT, or EXCEPT";
  if (plan.As<Window>()) return "that return window functions";
  if (plan.As<Generate>()) return "that return set-returning functions";
  if (plan.As<SharedScan>()) return "containing WITH";
  return "that do not select from a single table or view";
}

// The field that a column of the plan is a copy of.
std::optional<FieldId> FieldBehind(const Plan& plan, ColumnId column) {
  if (const auto* scan = plan.As<Scan>()) {
    const auto found = std::ranges::find(scan->columns, column, &Column::id);
    if (found == scan->columns.end()) return std::nullopt;
    return scan->fields[found - scan->columns.begin()];
  }
  if (const auto* project = plan.As<Project>()) {
    if (const auto found = std::ranges::find(project->columns, column, &Column::id);
        found != project->columns.end()) {
      const Expr& value = *project->exprs[found - project->columns.begin()];
      if (value.kind != ExprKind::kColumn) return std::nullopt;
      column = value.column;
    }
  }
  return FieldBehind(*plan.inputs[0], column);
}

// The view's steps, on top of `rows` in place of its scan. A new `row` lacks the tuple id.
PlanPtr Rebase(Binding& binding, const Plan& plan, std::span<const Column> row, bool filters,
               const PlanPtr& rows) {
  if (const auto* scan = plan.As<Scan>()) {
    Project copies{scan->columns};
    for (const Column& column : row) copies.exprs.push_back(column.Ref());
    copies.exprs.resize(copies.columns.size(), MakeConstant(Value(), TypeId::kTid));
    return binding.Add(std::move(copies), {rows});
  }
  std::vector<PlanPtr> inputs = plan.inputs;
  inputs[0] = Rebase(binding, *inputs[0], row, filters, rows);
  if (plan.As<Sort>() || (plan.As<Filter>() && !filters)) return inputs[0];
  return binding.Add(plan.step, std::move(inputs));
}

}  // namespace

UpdatableView::UpdatableView(Binding& binding, const Relation& view, const ast::QualifiedName& name,
                             std::string_view command)
    : binding_(binding),
      view_(view),
      name_(name),
      verb_(command == "INSERT"   ? "insert into"
            : command == "UPDATE" ? "update"
                                  : "delete from") {
  if (command == "MERGE") {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot execute MERGE on relation \"{}\"",
                   view.name)
        .Detail("This operation is not supported for views.");
  }
  const Source source = ReadRelation(binding, view, name);
  const Plan* bottom = source.plan.get();
  while (PassesRows(*bottom)) bottom = bottom->inputs[0].get();
  const auto* scan = bottom->As<Scan>();
  if (scan != nullptr) table_ = binding.context.catalog.FindRelation(scan->table->shape.oid);
  if (table_ == nullptr || table_->kind != RelationKind::kTable)
    throw NotUpdatable(Obstacle(*bottom));
  if (std::ranges::count(scan->fields, kRowIdField) > 0)
    throw NotUpdatable("containing TABLESAMPLE");
  for (const ScopeColumn& column : source.columns) {
    const std::optional<FieldId> field = FieldBehind(*source.plan, column.value->column);
    if (field == kTupleIdField) throw NotSupported("writing to a view that shows ctid");
    fields_.push_back(field ? &*std::ranges::find(table_->columns, *field, &Field::id) : nullptr);
  }
  if (command != "DELETE" && std::ranges::count(fields_, nullptr) == std::ssize(fields_)) {
    throw NotUpdatable("that have no updatable columns");
  }
}

SqlError UpdatableView::NotUpdatable(std::string_view reason) const {
  return SqlError(SqlState::kObjectNotInPrerequisiteState, "cannot {} view \"{}\"", verb_,
                  view_.name)
      .Detail("Views {} are not automatically updatable.", reason);
}

ast::TargetColumn UpdatableView::InTable(ast::TargetColumn column) const {
  const auto found = std::ranges::find(view_.columns, column.name, &Field::name);
  if (found == view_.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn, R"(column "{}" of relation "{}" does not exist)",
                   column.name, view_.name)
        .At(column.offset);
  }
  const Field* field = fields_[found - view_.columns.begin()];
  if (field == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported, R"(cannot {} column "{}" of view "{}")", verb_,
                   column.name, view_.name)
        .Detail("View columns that are not columns of their base relation are not updatable.");
  }
  column.name = field->name;
  return column;
}

std::vector<ast::TargetColumn> UpdatableView::FirstInTable(size_t count) const {
  if (count > view_.columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "INSERT has more expressions than target columns");
  }
  std::vector<ast::TargetColumn> columns(count);
  for (size_t i = 0; i < count; ++i) {
    columns[i].name = view_.columns[i].name;
    columns[i] = InTable(columns[i]);
  }
  return columns;
}

std::vector<ScopeColumn> UpdatableView::See(std::span<const Column> row, bool filters,
                                            PlanPtr& plan) const {
  Source source = ReadRelation(binding_, view_, name_);
  plan = Rebase(binding_, *source.plan, row, filters, plan);
  return std::move(source.columns);
}

}  // namespace threescore::binder
