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

std::vector<ExprPtr> Grouping::RewriteDirectArguments(const PendingAggregate& aggregate) {
  std::vector<ExprPtr> rewritten = aggregate.direct;
  try {
    for (ExprPtr& argument : rewritten) argument = Rewrite(argument);
  } catch (SqlError& error) {
    error.Detail("Direct arguments of an ordered-set aggregate must use only grouped columns.");
    throw;
  }
  return rewritten;
}

// Direct arguments are computed for each row, which gives their group's value since they use only
// keys. But a key is NULL in the sets that lack it, so those need a call of their own.
void Grouping::PlanCalls(const PendingAggregate& aggregate, Aggregate& step, Project& choices) {
  Binding& binding = scope_.binding;
  const std::vector<ExprPtr> direct = RewriteDirectArguments(aggregate);
  const auto varies = [&](const Key& key) {
    const auto uses_it = [&](const ExprPtr& argument) {
      return Reads(binding, argument, Plan{.output = {key.column}});
    };
    return !IsInEverySet(key.column.id) && std::ranges::any_of(direct, uses_it);
  };
  if (std::ranges::none_of(keys_, varies)) return step.calls.push_back(PlanCall(aggregate));
  if (std::ranges::any_of(aggregate.direct,
                          [&](const ExprPtr& e) { return HasDeferred(binding, *e); })) {
    throw NotSupported("this direct argument under grouping sets");
  }

  const Column chosen = step.flags.emplace_back(binding.NewColumn(TypeId::kInt4, "call"));
  std::vector<std::vector<ColumnId>> variants;  // The keys that each lacks.
  std::vector<ExprPtr> branches;
  for (GroupingSet& set : step.sets) {
    std::vector<ColumnId> lacking;
    for (const Key& key : keys_) {
      if (varies(key) && std::ranges::count(set.keys, key.column.id) == 0)
        lacking.push_back(key.column.id);
    }
    const int64_t variant = std::ranges::find(variants, lacking) - variants.begin();
    set.flags.push_back(variant);
    if (std::cmp_less(variant, variants.size())) continue;
    variants.push_back(lacking);
    step.calls.push_back(PlanCall(WithoutKeys(aggregate, direct, lacking)));
    branches.push_back(
        MakeCompare(CompareOp::kEqual, chosen.Ref(), MakeConstant(Value(variant), chosen.type)));
    branches.push_back(step.calls.back().column.Ref());
  }
  branches.push_back(MakeConstant(Value(), aggregate.column.type));
  choices.columns.push_back(aggregate.column);
  choices.exprs.push_back(MakeCase(std::move(branches), aggregate.column.type));
}

PendingAggregate Grouping::WithoutKeys(PendingAggregate aggregate, std::span<const ExprPtr> direct,
                                       std::span<const ColumnId> lacking) {
  const auto key_value = [&](const ExprPtr& part) {
    const auto key = std::ranges::find_if(
        keys_, [&](const Key& each) { return SameExpr(*each.column.Ref(), *part); });
    if (key == keys_.end()) return part;
    return std::ranges::count(lacking, part->column) > 0 ? MakeConstant(Value(), part->type)
                                                         : key->expr;
  };
  const auto replace = [&](const ExprPtr& part) {
    const size_t place = std::ranges::find(aggregate.direct, part) - aggregate.direct.begin();
    return place < direct.size() ? Transform(direct[place], key_value) : part;
  };
  for (ExprPtr& argument : aggregate.arguments) argument = Transform(argument, replace);
  if (aggregate.filter != nullptr) aggregate.filter = Transform(aggregate.filter, replace);
  aggregate.column = scope_.binding.NewColumn(aggregate.column.type, aggregate.column.name);
  return aggregate;
}

void Grouping::PlanFlag(const PendingAggregate& call, Aggregate& step) {
  if (step.sets.empty()) step.sets = {{step.keys}};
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
  // These may add keys that a primary key decides.
  for (const PendingAggregate& aggregate : scope_.aggregates) RewriteDirectArguments(aggregate);
  Aggregate step{.sets = sets_};
  for (const Key& key : keys_) step.keys.push_back(key.column.id);
  Project choices;
  for (const PendingAggregate& aggregate : scope_.aggregates) {
    aggregate.grouping != nullptr ? PlanFlag(aggregate, step) : PlanCalls(aggregate, step, choices);
  }
  const PlanPtr plan = scope_.binding.Add(std::move(step), {projection_.Finish(input_)});
  return choices.columns.empty() ? plan : scope_.binding.Add(std::move(choices), {plan});
}

}  // namespace threescore::binder
