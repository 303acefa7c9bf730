// INSERT.
#include "engine/binder/domains.h"
#include "engine/binder/on_conflict.h"
#include "engine/binder/overload.h"
#include "engine/binder/write_target.h"

namespace threescore::binder {
namespace {

std::vector<Operand> ValuesOf(const BoundQuery& query) {
  std::vector<Operand> row;
  row.reserve(query.outputs.size());
  for (const Output& output : query.outputs) row.push_back(output.value);
  return row;
}

class InsertBinder {
 public:
  InsertBinder(Binding& binding, Scope* outer, const ast::Insert& insert)
      : binding_(binding),
        insert_(insert),
        with_(binding, outer, insert.with),
        scope_(binding, with_.scope()),
        target_(scope_, insert.table, insert.alias, "INSERT"),
        columns_(insert.columns) {
    if (const auto& view = target_.view()) {
      if (insert.on_conflict)
        throw NotSupported("ON CONFLICT on a view").At(insert.on_conflict->offset);
      for (ast::TargetColumn& column : columns_) column = view->InTable(column);
    }
    fields_ = std::make_unique<InsertedFields>(target_.table(), columns_, insert.overriding,
                                               binding.context);
  }

  ReturnedRows Bind() {
    BoundQuery source = BindSource();
    target_.NeedInsert(insert_.columns, source.outputs.size());
    target_.SetNewRow(fields_->MakeRow(binding_, ValuesOf(source)), source.plan,
                      {.inserted = MakeBool(true)});
    if (insert_.on_conflict) BindOnConflict(scope_, target_, insert_, source.plan);
    scope_.entries = {target_.entry()};
    return target_.Finish(source.plan, insert_.returning);
  }

 private:
  // Without a list of columns, the values are for the first ones of a view.
  void CheckRow(std::span<const Operand> values) {
    if (const auto& view = target_.view(); view && columns_.empty()) {
      columns_ = view->FirstInTable(values.size());
      fields_ = std::make_unique<InsertedFields>(target_.table(), columns_, insert_.overriding,
                                                 binding_.context);
    }
    fields_->Check(values);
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
    CheckRow(ValuesOf(source));
    return source;
  }

  // Leaves out the cast to the field's type, if the value needs one, but checks that it exists.
  ExprPtr Stage(const Operand& value, const Field& field) {
    if (IsDefault(value)) return DefaultValue(binding_, target_.table(), field);
    if (HoldsDomain(field.type) || field.type.id == TypeId::kRecord)
      return CoerceToField(binding_, value, field);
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
    const Field& field = (*fields_)[index];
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
      CheckRow(row);
      width = row.size();
      std::vector<ExprPtr>& staged = values.rows.emplace_back();
      staged.reserve(row.size());
      for (size_t i = 0; i < row.size(); ++i) staged.push_back(Stage(row[i], (*fields_)[i]));
    }
    BoundQuery source;
    for (size_t i = 0; i < *width; ++i) {
      const std::string& name = (*fields_)[i].name;
      values.columns.push_back(binding_.NewColumn(UnifyColumn(values.rows, i), name));
      source.outputs.push_back({name, {values.columns.back().Ref()}});
    }
    source.plan = PlanValues(binding_, std::move(values));
    return source;
  }

  Binding& binding_;
  const ast::Insert& insert_;
  const WithClause with_;
  Scope scope_;  // Of RETURNING.
  WriteTarget target_;
  std::vector<ast::TargetColumn> columns_;  // Of the table.
  std::unique_ptr<InsertedFields> fields_;
};

}  // namespace

ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Insert& insert) {
  return InsertBinder(binding, outer, insert).Bind();
}

}  // namespace threescore::binder
