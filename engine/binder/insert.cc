#include "engine/binder/insert.h"

#include <algorithm>

#include "engine/binder/overload.h"
#include "engine/binder/relations.h"

namespace threescore::binder {
namespace {

const Relation& GetTarget(Binding& binding, const ast::QualifiedName& name) {
  const Relation& relation = GetRelation(binding, name);
  if (relation.kind == RelationKind::kView)
    throw NotSupported("INSERT into a view").At(name.offset);
  if (relation.kind == RelationKind::kSystemTable) {
    throw SqlError(SqlState::kInsufficientPrivilege, "permission denied for table {}",
                   relation.name);
  }
  return relation;
}

class InsertBinder {
 public:
  InsertBinder(Binding& binding, const ast::Insert& insert)
      : binding_(binding),
        insert_(insert),
        with_(binding, nullptr, insert.with),
        relation_(GetTarget(binding, insert.table)) {
    for (const ast::Name& column : insert.columns) AddTarget(column);
    if (insert.columns.empty()) {
      for (const Field& field : relation_.columns) targets_.push_back(&field);
    }
  }

  InsertedRows Bind() {
    const BoundQuery source = BindSource();
    BoundQuery rows{source.plan};
    for (const Field& field : relation_.columns) {
      rows.outputs.push_back({field.name, {MakeConstant(Value(), field.type)}});
    }
    for (size_t i = 0; i < source.outputs.size(); ++i) {
      rows.outputs[targets_[i] - relation_.columns.data()].value.expr =
          CoerceToField(binding_, source.outputs[i].value, *targets_[i]);
    }
    ProjectOutputs(binding_, rows);
    return {relation_.table, std::move(rows)};
  }

 private:
  void AddTarget(const ast::Name& column) {
    const auto field = std::ranges::find(relation_.columns, column.name, &Field::name);
    if (field == relation_.columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn, R"(column "{}" of relation "{}" does not exist)",
                     column.name, relation_.name)
          .At(column.offset);
    }
    if (std::ranges::count(targets_, &*field) > 0) {
      throw SqlError(SqlState::kDuplicateColumn, "column \"{}\" specified more than once",
                     column.name)
          .At(column.offset);
    }
    targets_.push_back(&*field);
  }

  void CheckWidth(std::span<const Operand> row) const {
    if (row.size() > targets_.size()) {
      throw SqlError(SqlState::kSyntaxError, "INSERT has more expressions than target columns")
          .At(row[targets_.size()].offset());
    }
    if (row.size() < insert_.columns.size()) {
      throw SqlError(SqlState::kSyntaxError, "INSERT has more target columns than expressions")
          .At(insert_.columns[row.size()].offset);
    }
  }

  BoundQuery BindSource() {
    if (insert_.source == nullptr) return {binding_.OneRow()};
    const ast::Query& query = *insert_.source;
    const auto* values = query.As<ast::Values>();
    if (values != nullptr && query.with.empty() && query.order_by.empty() &&
        query.limit == nullptr && query.offset == nullptr && query.locking.empty()) {
      return BindRows(values->rows);
    }
    BoundQuery source = BindOpenQuery(binding_, with_.scope(), query);
    std::vector<Operand> row;
    row.reserve(source.outputs.size());
    for (const Output& output : source.outputs) row.push_back(output.value);
    CheckWidth(row);
    return source;
  }

  // Leaves out the cast to the field's type, if the value needs one, but checks that it exists.
  ExprPtr Stage(const Operand& value, const Field& field) {
    if (value.is_unknown()) {
      const bool typmod_matters = field.type.id == TypeId::kInterval;
      return TryCoerce(binding_, value, typmod_matters ? field.type : field.type.Unconstrained(),
                       CastContext::kAssignment);
    }
    if (!CoercesImplicitly(value.type(), field.type)) CoerceToField(binding_, value, field);
    return value.expr;
  }

  static bool IsNull(const Expr& expr) {
    return expr.kind == ExprKind::kConstant && expr.value.is_null();
  }

  // A column whose values all have one type keeps it, so that one vectorised cast serves all rows.
  // Otherwise each value is cast on its own.
  Type UnifyColumn(std::vector<std::vector<ExprPtr>>& rows, size_t index) {
    const Field& field = *targets_[index];
    const Type* only = nullptr;
    for (const std::vector<ExprPtr>& row : rows) {
      if (IsNull(*row[index])) continue;
      only = only == nullptr || *only == row[index]->type ? &row[index]->type : &field.type;
    }
    Type type = only != nullptr ? *only : field.type;
    for (std::vector<ExprPtr>& row : rows) {
      ExprPtr& value = row[index];
      if (value->type == type) continue;
      value =
          IsNull(*value) ? MakeConstant(Value(), type) : CoerceToField(binding_, {value}, field);
    }
    return type;
  }

  BoundQuery BindRows(const std::vector<ast::ExprList>& rows) {
    Scope scope(binding_, with_.scope());
    scope.clause = rows.size() == 1 ? &kInsertedRow : &kValuesRows;
    Values values;
    values.rows.reserve(rows.size());
    std::optional<size_t> width;
    for (const ast::ExprList& items : rows) {
      const std::vector<Operand> row = BindValuesRow(scope, items, width, /*for_insert=*/true);
      CheckWidth(row);
      width = row.size();
      std::vector<ExprPtr>& staged = values.rows.emplace_back();
      staged.reserve(row.size());
      for (size_t i = 0; i < row.size(); ++i) staged.push_back(Stage(row[i], *targets_[i]));
    }
    BoundQuery source;
    for (size_t i = 0; i < *width; ++i) {
      const std::string& name = targets_[i]->name;
      values.columns.push_back(binding_.NewColumn(UnifyColumn(values.rows, i), name));
      source.outputs.push_back({name, {values.columns.back().Ref()}});
    }
    source.plan = PlanValues(binding_, std::move(values));
    return source;
  }

  Binding& binding_;
  const ast::Insert& insert_;
  const WithClause with_;
  const Relation& relation_;
  std::vector<const Field*> targets_;
};

}  // namespace

InsertedRows BindInsertedRows(Binding& binding, const ast::Insert& insert) {
  return InsertBinder(binding, insert).Bind();
}

}  // namespace threescore::binder
