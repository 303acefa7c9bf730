// Converter: INSERT, UPDATE, DELETE and MERGE.
#include "engine/parser/converter.h"

namespace threescore {
namespace {

std::string AliasOf(const RangeVar& table) {
  return table.alias == nullptr ? "" : table.alias->aliasname;
}

ast::Overriding OverridingOf(OverridingKind kind) {
  using enum ast::Overriding;
  if (kind == OVERRIDING_NOT_SET) return kNone;
  return kind == OVERRIDING_USER_VALUE ? kUserValue : kSystemValue;
}

}  // namespace

ast::Insert Converter::Convert(const InsertStmt& insert) {
  return {.with = With(insert.withClause),
          .table = Name(*insert.relation),
          .alias = AliasOf(*insert.relation),
          .columns = TargetColumns(insert.cols),
          .overriding = OverridingOf(insert.override),
          .source = insert.selectStmt == nullptr ? nullptr : Subquery(insert.selectStmt),
          .on_conflict = OnConflict(insert.onConflictClause),
          .returning = SelectItems(insert.returningList)};
}

ast::Update Converter::Convert(const UpdateStmt& update) {
  return {.with = With(update.withClause),
          .table = Name(*update.relation),
          .alias = AliasOf(*update.relation),
          .assignments = Assignments(update.targetList),
          .from = FromItems(update.fromClause),
          .where = RowFilter(update.whereClause),
          .returning = SelectItems(update.returningList)};
}

ast::Delete Converter::Convert(const DeleteStmt& deletion) {
  return {.with = With(deletion.withClause),
          .table = Name(*deletion.relation),
          .alias = AliasOf(*deletion.relation),
          .from = FromItems(deletion.usingClause),
          .where = RowFilter(deletion.whereClause),
          .returning = SelectItems(deletion.returningList)};
}

ast::Merge Converter::Convert(const MergeStmt& merge) {
  if (merge.withClause != nullptr && merge.withClause->recursive) {
    throw SqlError(SqlState::kSyntaxError, "WITH RECURSIVE is not supported for MERGE statement");
  }
  ast::Merge result{.with = With(merge.withClause),
                    .table = Name(*merge.relation),
                    .alias = AliasOf(*merge.relation),
                    .source = FromItem(merge.sourceRelation),
                    .condition = Expression(merge.joinCondition)};
  for (const MergeWhenClause* when : Items<MergeWhenClause>(merge.mergeWhenClauses)) {
    result.whens.push_back(Convert(*when));
  }
  return result;
}

ast::Merge::When Converter::Convert(const MergeWhenClause& when) {
  using enum ast::Merge::When::Action;
  ast::Merge::When result{.matched = when.matched, .condition = Expression(when.condition)};
  if (when.commandType == CMD_UPDATE) {
    result.action = kUpdate;
    result.assignments = Assignments(when.targetList);
  } else if (when.commandType == CMD_INSERT) {
    result.action = kInsert;
    result.columns = TargetColumns(when.targetList);
    result.overriding = OverridingOf(when.override);
    result.values = Expressions(when.values);
  } else if (when.commandType == CMD_DELETE) {
    result.action = kDelete;
  }
  return result;
}

ast::TargetColumn Converter::TargetColumn(const ResTarget& column) {
  return {column.name, At(column.location), Steps(column.indirection)};
}

std::vector<ast::TargetColumn> Converter::TargetColumns(const List* columns) {
  std::vector<ast::TargetColumn> names;
  for (const ResTarget* column : Items<ResTarget>(columns)) names.push_back(TargetColumn(*column));
  return names;
}

std::vector<ast::Assignment> Converter::Assignments(const List* targets) {
  std::vector<ast::Assignment> assignments;
  for (const ResTarget* target : Items<ResTarget>(targets)) {
    const void* value = target->val;
    if (IsA(value, MultiAssignRef)) {
      const auto& part = NodeAs<MultiAssignRef>(value);
      if (IsA(part.source, SubLink) && NodeAs<SubLink>(part.source).subLinkType == EXPR_SUBLINK) {
        assignments.push_back({TargetColumn(*target), part.colno == 1 ? Expression(part.source)
                                                                      : assignments.back().value});
        continue;
      }
      Refuse(!IsA(part.source, RowExpr), "assigning several columns from anything but a row",
             target->location);
      const auto& row = NodeAs<RowExpr>(part.source);
      if (list_length(row.args) != part.ncolumns) {
        throw SqlError(SqlState::kSyntaxError, "number of columns does not match number of values")
            .At(At(row.location));
      }
      value = Items(row.args)[part.colno - 1];
    }
    assignments.push_back({TargetColumn(*target), Expression(value)});
  }
  return assignments;
}

ast::ExprPtr Converter::RowFilter(const Node* where) {
  Refuse(where != nullptr && IsA(where, CurrentOfExpr), "WHERE CURRENT OF");
  return Expression(where);
}

}  // namespace threescore
