// Converter: SELECT, VALUES, set operations and FROM.
#include <algorithm>

#include "engine/parser/converter.h"

namespace threescore {
namespace {

// Whether `input` may dissolve into the UNION that has it on its left.
bool ContinuesUnion(const SelectStmt& input, const SelectStmt& parent) {
  return parent.op == SETOP_UNION && input.op == SETOP_UNION && input.all == parent.all &&
         input.withClause == nullptr && input.sortClause == nullptr &&
         input.limitCount == nullptr && input.limitOffset == nullptr &&
         input.lockingClause == nullptr;
}

ast::Alias ConvertAlias(const Alias* alias) {
  if (alias == nullptr) return {};
  ast::Alias result{.name = alias->aliasname};
  for (const String* name : Items<String>(alias->colnames)) result.columns.emplace_back(name->sval);
  return result;
}

}  // namespace

ast::QueryPtr Converter::Subquery(const Node* node) {
  Refuse(!IsA(node, SelectStmt), "a statement other than SELECT in this place");
  return std::make_shared<ast::Query>(Query(NodeAs<SelectStmt>(node)));
}

ast::Query Converter::Query(const SelectStmt& select) {
  const Level level(*this);
  if (select.intoClause != nullptr && select.intoClause != handled_into_) {
    throw SqlError(SqlState::kSyntaxError, "SELECT ... INTO is not allowed here")
        .At(At(select.intoClause->rel->location));
  }
  ast::Query query{.with = With(select.withClause)};
  if (select.op != SETOP_NONE) {
    query.body = SetOperation(select);
  } else if (select.valuesLists != nullptr) {
    ast::Values& values = query.body.emplace<ast::Values>();
    for (const List* row : Items<List>(select.valuesLists)) values.rows.push_back(Expressions(row));
  } else {
    query.body = Select(select);
  }
  query.order_by = SortKeys(select.sortClause);
  query.limit = Expression(select.limitCount);
  query.offset = Expression(select.limitOffset);
  query.with_ties = select.limitOption == kLimitWithTies;
  for (const LockingClause* clause : Items<LockingClause>(select.lockingClause)) {
    query.locking.push_back(Convert(*clause));
  }
  return query;
}

ast::RowLocking Converter::Convert(const LockingClause& clause) const {
  ast::RowLocking result{static_cast<ast::RowLocking::Strength>(clause.strength - LCS_FORKEYSHARE),
                         static_cast<ast::RowLocking::Wait>(clause.waitPolicy)};
  for (const RangeVar* table : Items<RangeVar>(clause.lockedRels))
    result.of.push_back(Name(*table));
  return result;
}

std::vector<ast::SelectItem> Converter::SelectItems(const List* list) {
  std::vector<ast::SelectItem> items;
  for (const ResTarget* item : Items<ResTarget>(list)) {
    items.push_back({Expression(item->val), item->name == nullptr ? "" : item->name});
  }
  return items;
}

std::vector<ast::FromItemPtr> Converter::FromItems(const List* list) {
  std::vector<ast::FromItemPtr> items;
  for (const Node* item : Items(list)) items.push_back(FromItem(item));
  return items;
}

ast::Select Converter::Select(const SelectStmt& select) {
  ast::Select result{.distinct = select.distinctClause != nullptr};
  if (result.distinct && linitial(select.distinctClause) != nullptr) {
    result.distinct_on = Expressions(select.distinctClause);
  }
  result.items = SelectItems(select.targetList);
  result.from = FromItems(select.fromClause);
  result.where = Expression(select.whereClause);
  GroupBy(select, result);
  result.having = Expression(select.havingClause);
  for (const WindowDef* window : Items<WindowDef>(select.windowClause)) {
    result.windows.push_back(Window(*window));
  }
  return result;
}

ast::SetOperation Converter::SetOperation(const SelectStmt& select) {
  using enum ast::SetOperation::Kind;
  std::vector<const SelectStmt*> inputs = {select.rarg};
  const SelectStmt* left = select.larg;
  for (; ContinuesUnion(*left, select); left = left->larg) inputs.push_back(left->rarg);
  inputs.push_back(left);
  std::ranges::reverse(inputs);

  ast::SetOperation result{.kind = kUnion, .all = select.all};
  if (select.op != SETOP_UNION) result.kind = select.op == SETOP_EXCEPT ? kExcept : kIntersect;
  for (const SelectStmt* input : inputs) {
    result.inputs.push_back(std::make_shared<ast::Query>(Query(*input)));
  }
  return result;
}

std::vector<ast::CommonTable> Converter::With(const WithClause* with) {
  using enum ast::CommonTable::Materialized;
  if (with == nullptr) return {};
  std::vector<ast::CommonTable> tables;
  for (const CommonTableExpr* table : Items<CommonTableExpr>(with->ctes)) {
    Refuse(IsA(table->ctequery, MergeStmt), "MERGE in WITH", table->location);
    tables.push_back({.alias = {table->ctename, Strings(table->aliascolnames)},
                      .materialized = table->ctematerialized == CTEMaterializeAlways  ? kAlways
                                      : table->ctematerialized == CTEMaterializeNever ? kNever
                                                                                      : kDefault,
                      .offset = At(table->location),
                      .recursive = with->recursive});
    if (const CTESearchClause* search = table->search_clause) {
      tables.back().search = {search->search_breadth_first, Strings(search->search_col_list),
                              search->search_seq_column, At(search->location)};
    }
    if (const CTECycleClause* cycle = table->cycle_clause) {
      tables.back().cycle = {Strings(cycle->cycle_col_list),
                             cycle->cycle_mark_column,
                             cycle->cycle_path_column,
                             Expression(cycle->cycle_mark_value),
                             Expression(cycle->cycle_mark_default),
                             At(cycle->location)};
    }
    if (IsA(table->ctequery, SelectStmt)) {
      tables.back().query = Subquery(table->ctequery);
    } else {
      const Level level(*this);
      tables.back().write =
          std::make_shared<ast::Statement>(ast::Statement{StatementNode(table->ctequery)});
    }
  }
  return tables;
}

ast::FromItemPtr Converter::FromItem(const Node* node) {
  ast::FromItem item;
  if (IsA(node, RangeVar)) {
    const auto& table = NodeAs<RangeVar>(node);
    item = {ast::TableRef{Name(table)}, ConvertAlias(table.alias)};
  } else if (IsA(node, RangeSubselect)) {
    const auto& range = NodeAs<RangeSubselect>(node);
    item = {ast::DerivedTable{Subquery(range.subquery), range.lateral}, ConvertAlias(range.alias)};
  } else if (IsA(node, RangeFunction)) {
    item = FromItem(NodeAs<RangeFunction>(node));
  } else if (IsA(node, JoinExpr)) {
    item = FromItem(NodeAs<JoinExpr>(node));
  } else if (IsA(node, RangeTableSample)) {
    item = FromItem(NodeAs<RangeTableSample>(node));
  } else {
    throw NotSupported("XMLTABLE");
  }
  return std::make_shared<ast::FromItem>(std::move(item));
}

ast::FromItem Converter::FromItem(const RangeTableSample& sample) {
  ast::FromItem item = *FromItem(sample.relation);
  std::get<ast::TableRef>(item.node).sample = {Name(sample.method, sample.location),
                                               Expressions(sample.args),
                                               Expression(sample.repeatable)};
  return item;
}

void Converter::AddFunction(const Node* call, const List* columns, ast::FunctionTable& table) {
  ast::FunctionTable::Function function{Expression(call)};
  for (const ColumnDef* column : Items<ColumnDef>(columns)) {
    Refuse(column->collClause != nullptr, "COLLATE in a column definition list", column->location);
    if (function.columns.empty()) function.offset = At(column->location);
    function.columns.push_back({column->colname, Type(*column->typeName)});
  }
  const auto* unnest = function.call->As<ast::FunctionCall>();
  if (unnest == nullptr || unnest->name.name != "unnest" || !unnest->name.schema.empty() ||
      unnest->arguments.size() < 2 || columns != nullptr) {
    table.functions.push_back(std::move(function));
    return;
  }
  ast::FunctionCall single = *unnest;
  for (const ast::ExprPtr& array : unnest->arguments) {
    single.arguments = {array};
    table.functions.push_back(
        {std::make_shared<ast::Expr>(ast::Expr{single, function.call->offset})});
  }
}

ast::FromItem Converter::FromItem(const RangeFunction& range) {
  ast::FunctionTable table{.with_ordinality = range.ordinality};
  const auto refuse_columns = [&](bool wrong, std::string_view message) {
    if (!wrong || range.coldeflist == nullptr) return;
    throw SqlError(SqlState::kSyntaxError, "{}", message)
        .At(At(NodeAs<ColumnDef>(linitial(range.coldeflist)).location));
  };
  refuse_columns(list_length(range.functions) > 1,
                 "ROWS FROM() with multiple functions cannot have a column definition list");
  for (const List* function : Items<List>(range.functions)) {
    const auto* own = static_cast<const List*>(lsecond(function));
    refuse_columns(own != nullptr,
                   "multiple column definition lists are not allowed for the same function");
    AddFunction(static_cast<const Node*>(linitial(function)),
                own != nullptr ? own : range.coldeflist, table);
  }
  refuse_columns(range.ordinality, "WITH ORDINALITY cannot be used with a column definition list");
  return {std::move(table), ConvertAlias(range.alias)};
}

ast::FromItem Converter::FromItem(const JoinExpr& join) {
  using enum ast::Join::Kind;
  const Level level(*this);
  return {ast::Join{.kind = join.jointype == JOIN_LEFT    ? kLeft
                            : join.jointype == JOIN_RIGHT ? kRight
                            : join.jointype == JOIN_FULL  ? kFull
                                                          : kInner,
                    .left = FromItem(join.larg),
                    .right = FromItem(join.rarg),
                    .condition = Expression(join.quals),
                    .natural = join.isNatural,
                    .using_columns = Strings(join.usingClause),
                    .using_alias = ConvertAlias(join.join_using_alias).name},
          ConvertAlias(join.alias)};
}

}  // namespace threescore
