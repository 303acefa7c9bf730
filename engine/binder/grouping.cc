#include "engine/binder/grouping.h"

#include <algorithm>

namespace threescore::binder {

Grouping::Grouping(Scope& scope, PlanPtr input)
    : scope_(scope),
      input_(std::move(input)),
      projection_(scope.binding, *input_, Projection::Repeats::kShareColumn) {
  for (const Column& column : input_->output) input_columns_.insert(column.id);
}

void Grouping::AddKey(const ExprPtr& expr, const std::string& name) {
  for (const Key& key : keys_) {
    if (Equivalent(scope_.binding, *key.expr, *expr)) return;
  }
  keys_.push_back({expr, projection_.Add(expr, name)});
  key_columns_.insert(keys_.back().column.id);
}

ExprPtr Grouping::Rewrite(const ExprPtr& expr) {
  Binding& binding = scope_.binding;
  if (expr->kind == ExprKind::kConstant || expr->kind == ExprKind::kParameter) return expr;
  for (const Key& key : keys_) {
    if (Equivalent(binding, *key.expr, *expr)) return key.column.Ref();
  }
  if (Deferred* deferred = FindDeferred(binding, *expr)) {
    RewriteDeferred(*deferred);
  } else if (expr->kind == ExprKind::kColumn && IsUngrouped(expr->column)) {
    const auto use = std::ranges::find(binding.references, expr, &Reference::column);
    throw SqlError(SqlState::kGroupingError,
                   "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate "
                   "function",
                   QualifiedName(expr->column))
        .At(use != binding.references.end() ? use->offset : -1);
  }
  if (expr->arguments.empty()) return expr;
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(Rewrite(argument));
  return WithArguments(*expr, std::move(arguments));
}

// A subquery's plan stays as it is: it may use only keys that are plain columns, which keep their
// ids, and aggregates.
void Grouping::RewriteDeferred(Deferred& deferred) {
  if (!rewritten_.insert(deferred.column.id).second) return;
  for (ExprPtr& argument : deferred.arguments) argument = Rewrite(argument);
  for (const Reference& reference : deferred.references) {
    if (!IsUngrouped(reference.column->column)) continue;
    throw SqlError(SqlState::kGroupingError,
                   "subquery uses ungrouped column \"{}\" from outer query",
                   QualifiedName(reference.column->column))
        .At(reference.offset);
  }
}

bool Grouping::IsUngrouped(ColumnId column) const {
  return input_columns_.contains(column) && !key_columns_.contains(column);
}

std::string Grouping::QualifiedName(ColumnId column) const {
  for (const ScopeTable& table : scope_.tables) {
    for (const ScopeColumn& named : table.columns) {
      if (!table.is_join && named.value->column == column) return table.name + '.' + named.name;
    }
  }
  return {};
}

AggregateCall Grouping::PlanCall(const PendingAggregate& aggregate) {
  Binding& binding = scope_.binding;
  AggregateCall call{aggregate.column, aggregate.function, {}, aggregate.distinct};
  const ExprPtr filter = aggregate.filter != nullptr ? Once(binding, aggregate.filter) : nullptr;
  if (filter != nullptr) call.filter = projection_.Add(filter).id;
  for (ExprPtr argument : aggregate.arguments) {
    // The rows that the filter drops must raise no error.
    if (filter != nullptr && (CanFail(*argument) || HasDeferred(binding, *argument))) {
      const Type type = argument->type;
      argument = MakeCase({filter, argument, MakeConstant(Value(), type)}, type);
    }
    call.arguments.push_back(projection_.Add(argument).id);
  }
  return call;
}

PlanPtr Grouping::Finish() {
  Aggregate step;
  for (const Key& key : keys_) step.keys.push_back(key.column.id);
  for (const PendingAggregate& aggregate : scope_.aggregates) {
    step.calls.push_back(PlanCall(aggregate));
  }
  return scope_.binding.Add(std::move(step), {projection_.Finish(input_)});
}

}  // namespace threescore::binder
