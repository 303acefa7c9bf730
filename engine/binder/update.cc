// UPDATE and DELETE.
#include <algorithm>

#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/write_target.h"

namespace threescore::binder {
namespace {

// The target's old rows, joined with the rows of FROM or USING, that pass WHERE.
PlanPtr FindRows(Scope& scope, WriteTarget& target, const std::vector<ast::FromItemPtr>& from,
                 const ast::ExprPtr& where) {
  PlanPtr plan = target.ScanOldRows();
  scope.entries = {target.entry()};
  if (!from.empty()) {
    scope.entries[0].forbidden = true;
    plan = scope.binding.Add(Join{}, {plan, BindFrom(scope, from)});
    scope.entries[0].forbidden = false;
  }
  AddFilter(scope.binding, plan, BindCondition(scope, kWhere, where));
  return plan;
}

bool GoesByName(const ast::FromItem& item, const std::string& name) {
  if (!item.alias.name.empty()) return item.alias.name == name;
  if (const auto* join = item.As<ast::Join>()) {
    return GoesByName(*join->left, name) || GoesByName(*join->right, name);
  }
  const auto* table = item.As<ast::TableRef>();
  return table != nullptr && table->name.name == name;
}

// T-SQL lists the target in FROM too, and may call it by the alias that it has there.
void HintAtTsqlTarget(const ast::Update& update, SqlError& error) {
  const bool is_target_unknown =
      error.state() == SqlState::kUndefinedTable && error.offset() == update.table.offset;
  const auto is_target = [&](const auto& item) { return GoesByName(*item, update.table.name); };
  if ((is_target_unknown || error.state() == SqlState::kDuplicateAlias) && update.alias.empty() &&
      std::ranges::any_of(update.from, is_target)) {
    error.Hint(
        "Leave the target out of FROM: UPDATE table AS t SET ... FROM other WHERE condition.");
  }
}

}  // namespace

ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Update& update) try {
  const WithClause with(binding, outer, update.with);
  Scope scope(binding, with.scope());
  WriteTarget target(scope, update.table, update.alias, "UPDATE");
  PlanPtr plan = FindRows(scope, target, update.from, update.where);
  if (!update.from.empty()) plan = target.OncePerOldRow(plan);
  std::vector<ast::Assignment> assignments = update.assignments;
  if (const auto& view = target.view()) {
    for (ast::Assignment& assignment : assignments)
      assignment.column = view->InTable(assignment.column);
  }
  const RowValues row = BindAssignments(scope, target.table(), target.old_row(), assignments);
  target.NoteUpdate(row);
  target.NeedUpdate(update.assignments);
  target.SetNewRow(row, plan, {.updated = MakeBool(true)});
  return target.Finish(plan, update.returning);
} catch (SqlError& error) {
  HintAtTsqlTarget(update, error);
  throw;
}

ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Delete& deletion) {
  const WithClause with(binding, outer, deletion.with);
  Scope scope(binding, with.scope());
  WriteTarget target(scope, deletion.table, deletion.alias, "DELETE");
  PlanPtr plan = FindRows(scope, target, deletion.from, deletion.where);
  // Deleting a row twice does no harm, but returning it twice would.
  if (!deletion.from.empty() && !deletion.returning.empty()) plan = target.OncePerOldRow(plan);
  return target.Finish(plan, deletion.returning);
}

}  // namespace threescore::binder
