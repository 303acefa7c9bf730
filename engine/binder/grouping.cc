#include "engine/binder/grouping.h"

#include <algorithm>
#include <set>

#include "engine/binder/syntax.h"

namespace threescore::binder {

Grouping::Grouping(Scope& scope, PlanPtr input)
    : scope_(scope),
      input_(std::move(input)),
      projection_(scope.binding, *input_, Projection::Repeats::kShareColumn) {
  for (const Column& column : input_->output) input_columns_.insert(column.id);
}

const Grouping::Key* Grouping::FindKey(const Expr& expr) const {
  const auto found = std::ranges::find_if(
      keys_, [&](const Key& key) { return Equivalent(scope_.binding, *key.expr, expr); });
  return found != keys_.end() ? &*found : nullptr;
}

ExprPtr Grouping::AddKey(const ExprPtr& expr, const std::string& name, bool apart) {
  const Key* equal = FindKey(*expr);
  if (equal != nullptr && !apart) return equal->column.Ref();
  keys_.push_back(
      {expr,
       projection_.Add(equal != nullptr ? MakeCoalesce({expr, expr}, expr->type) : expr, name)});
  key_columns_.insert(keys_.back().column.id);
  return keys_.back().column.Ref();
}

void Grouping::SetGroupingSets(const ast::Select& select, std::span<const ExprPtr> keys) {
  std::set<std::set<ColumnId>> seen;
  for (const std::vector<size_t>& places : select.grouping_sets) {
    std::set<ColumnId> set;
    for (const size_t place : places) set.insert(keys[place]->column);
    if (!select.distinct_sets || seen.insert(set).second)
      sets_.push_back({{set.begin(), set.end()}});
  }
}

bool Grouping::IsInEverySet(ColumnId key) const {
  return std::ranges::all_of(
      sets_, [&](const GroupingSet& set) { return std::ranges::count(set.keys, key) > 0; });
}

ExprPtr Grouping::Rewrite(const ExprPtr& expr) {
  Binding& binding = scope_.binding;
  if (expr->kind == ExprKind::kConstant || expr->kind == ExprKind::kParameter) return expr;
  if (const Key* key = FindKey(*expr)) return key->column.Ref();
  if (Deferred* deferred = FindDeferred(binding, *expr)) {
    RewriteDeferred(*deferred);
  } else if (expr->kind == ExprKind::kColumn && IsUngrouped(expr->column)) {
    if (AddDependentKey(expr)) return expr;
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
    if (!IsUngrouped(reference.column->column) || AddDependentKey(reference.column)) continue;
    throw SqlError(SqlState::kGroupingError,
                   "subquery uses ungrouped column \"{}\" from outer query",
                   QualifiedName(reference.column->column))
        .At(reference.offset);
  }
}

bool Grouping::AddDependentKey(const ExprPtr& column) {
  for (const ScopeTable& table : scope_.tables) {
    const auto is_it = [&](const ScopeColumn& each) {
      return each.value->column == column->column;
    };
    if (table.relation == nullptr || std::ranges::none_of(table.columns, is_it)) continue;
    const auto is_grouped = [&](FieldId field) {
      const auto key = std::ranges::find(table.columns, field, &ScopeColumn::field);
      return key != table.columns.end() && key_columns_.contains(key->value->column) &&
             IsInEverySet(key->value->column);
    };
    for (const TableIndex& index : table.relation->rules.indexes) {
      if (index.kind != IndexKind::kPrimaryKey || !index.enforced ||
          index.deferral != Deferral::kNotDeferrable ||
          !std::ranges::all_of(index.KeyFields(), is_grouped)) {
        continue;
      }
      if (scope_.binding.text == nullptr) scope_.binding.used_keys.insert(index.oid);
      AddKey(column, "", /*apart=*/false);
      keys_.back().dependent = true;
      for (GroupingSet& set : sets_) set.keys.push_back(column->column);
      return true;
    }
  }
  return false;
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
  CheckDirectArguments(aggregate);
  const auto add = [&](const ExprPtr& expr) {
    return projection_.Add(OnlyWhere(binding, filter, expr)).id;
  };
  for (const ExprPtr& argument : aggregate.arguments) call.arguments.push_back(add(argument));
  for (const auto& [key, descending, nulls_first] : aggregate.order) {
    const auto same = std::ranges::find_if(aggregate.arguments, [&](const ExprPtr& argument) {
      return Equivalent(binding, *argument, *key);
    });
    const ColumnId column = same != aggregate.arguments.end()
                                ? call.arguments[same - aggregate.arguments.begin()]
                                : add(key);
    call.order.push_back({column, descending, nulls_first});
  }
  return call;
}

// They are computed for each row, which gives their group's value as long as they use only keys.
void Grouping::CheckDirectArguments(const PendingAggregate& aggregate) {
  for (const ExprPtr& argument : aggregate.direct) {
    try {
      for (const ColumnId column : ColumnsOf(*Rewrite(argument))) {
        if (!key_columns_.contains(column) || IsInEverySet(column)) continue;
        throw NotSupported("a direct argument that some grouping sets lack");
      }
    } catch (SqlError& error) {
      if (error.state() == SqlState::kGroupingError) {
        error.Detail("Direct arguments of an ordered-set aggregate must use only grouped columns.");
      }
      throw;
    }
  }
}

void Grouping::PlanFlag(const PendingAggregate& call, Aggregate& step) {
  step.flags.push_back(call.column);
  for (GroupingSet& set : step.sets) set.flags.push_back(0);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Key* key = FindKey(*call.arguments[i]);
    if (key == nullptr || key->dependent) {
      throw SqlError(
          SqlState::kGroupingError,
          "arguments to GROUPING must be grouping expressions of the associated query level")
          .At(StartOffset(*call.grouping->arguments[i]));
    }
    for (GroupingSet& set : step.sets) {
      set.flags.back() =
          set.flags.back() << 1 | (std::ranges::count(set.keys, key->column.id) == 0);
    }
  }
}

PlanPtr Grouping::Finish() {
  Aggregate step;
  for (const PendingAggregate& aggregate : scope_.aggregates) {
    if (aggregate.grouping == nullptr) step.calls.push_back(PlanCall(aggregate));
  }
  for (const Key& key : keys_) step.keys.push_back(key.column.id);
  step.sets = sets_;
  for (const PendingAggregate& aggregate : scope_.aggregates) {
    if (aggregate.grouping == nullptr) continue;
    if (step.sets.empty()) step.sets = {{step.keys}};
    PlanFlag(aggregate, step);
  }
  return scope_.binding.Add(std::move(step), {projection_.Finish(input_)});
}

}  // namespace threescore::binder
