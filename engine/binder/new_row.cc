#include "engine/binder/new_row.h"

#include <algorithm>

#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"

namespace threescore::binder {
namespace {

constexpr Clause kAssignments{"UPDATE"};

size_t PositionOf(const Relation& table, const ast::Name& column) {
  const auto field = std::ranges::find(table.columns, column.name, &Field::name);
  if (field == table.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn, R"(column "{}" of relation "{}" does not exist)",
                   column.name, table.name)
        .At(column.offset);
  }
  return field - table.columns.begin();
}

}  // namespace

bool IsDefault(const Operand& value) {
  return value.syntax != nullptr && value.syntax->As<ast::Default>() != nullptr;
}

ExprPtr DefaultValue(const Field& field) { return MakeConstant(Value(), field.type); }

RowValues DefaultRow(const Relation& table) {
  RowValues row;
  for (const Field& field : table.columns) row.push_back(DefaultValue(field));
  return row;
}

ExprPtr AssignedValue(Binding& binding, const Field& field, const Operand& value) {
  return IsDefault(value) ? DefaultValue(field) : CoerceToField(binding, value, field);
}

std::vector<Column> CompleteRow(Binding& binding, const Relation& table, const RowValues& values,
                                PlanPtr& plan) {
  Projection projection(binding, *plan, Projection::Repeats::kGetOwnColumn);
  std::vector<Column> columns;
  columns.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    columns.push_back(projection.Add(values[i], table.columns[i].name));
  }
  plan = projection.Finish(plan);
  return columns;
}

RowValues BindAssignments(Scope& scope, const Relation& table, RowValues old_row,
                          const std::vector<ast::Assignment>& assignments) {
  scope.clause = &kAssignments;
  std::set<size_t> assigned;
  for (const auto& [column, syntax] : assignments) {
    Operand value{.syntax = syntax.get()};
    if (!IsDefault(value)) value = BindExpr(scope, *syntax);
    const size_t position = PositionOf(table, column);
    old_row[position] = AssignedValue(scope.binding, table.columns[position], value);
    if (!assigned.insert(position).second) {
      throw SqlError(SqlState::kSyntaxError, "multiple assignments to same column \"{}\"",
                     column.name);
    }
  }
  return old_row;
}

InsertedFields::InsertedFields(const Relation& table, const std::vector<ast::Name>& names,
                               ast::Overriding overriding)
    : table_(table), names_(names) {
  if (overriding != ast::Overriding::kNone) throw NotSupported("OVERRIDING");
  for (const ast::Name& column : names) {
    const size_t position = PositionOf(table, column);
    if (std::ranges::count(positions_, position) > 0) {
      throw SqlError(SqlState::kDuplicateColumn, "column \"{}\" specified more than once",
                     column.name)
          .At(column.offset);
    }
    positions_.push_back(position);
  }
  for (size_t i = 0; names.empty() && i < table.columns.size(); ++i) positions_.push_back(i);
}

void InsertedFields::CheckWidth(std::span<const Operand> values) const {
  if (values.size() > positions_.size()) {
    throw SqlError(SqlState::kSyntaxError, "INSERT has more expressions than target columns")
        .At(values[positions_.size()].offset());
  }
  if (values.size() < names_.size()) {
    throw SqlError(SqlState::kSyntaxError, "INSERT has more target columns than expressions")
        .At(names_[values.size()].offset);
  }
}

RowValues InsertedFields::MakeRow(Binding& binding, std::span<const Operand> values) const {
  RowValues row = DefaultRow(table_);
  for (size_t i = 0; i < values.size(); ++i) {
    row[positions_[i]] = AssignedValue(binding, (*this)[i], values[i]);
  }
  return row;
}

}  // namespace threescore::binder
