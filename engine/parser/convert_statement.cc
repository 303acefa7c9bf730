// Converter: the table of statements, and those that have no file of their own.
#include <algorithm>
#include <array>
#include <cctype>

#include "engine/parser/converter.h"
#include "engine/parser/lexer.h"
#include "engine/parser/parser.h"
#include "engine/parser/synapse.h"

namespace threescore {
namespace {

// After one of these, the next word still belongs to a statement's name.
constexpr std::string_view kLeadingWords[] = {
    "access",  "alter",     "comment", "on",      "constraint", "create",   "data",
    "default", "drop",      "event",   "explain", "foreign",    "large",    "materialized",
    "or",      "reassign",  "refresh", "replace", "search",     "security", "set",
    "temp",    "temporary", "text",    "unique",  "unlogged"};

std::string UpperCase(std::string word) {
  for (char& c : word) c = std::toupper(static_cast<unsigned char>(c));
  return word;
}

// libpg_query's grammar takes parameters in some places where PostgreSQL's takes only constants.
const A_Const& RequireConstant(const Node* node) {
  if (!IsA(node, A_Const)) throw NotSupported("a value other than a constant in this place");
  return NodeAs<A_Const>(node);
}

// WITH "COPY" AS (write) TABLE "COPY"
ast::QueryPtr ReturnedRowsOf(ast::Statement::Node write) {
  const std::string name = "COPY";
  ast::Select select;
  select.items.push_back({std::make_shared<ast::Expr>(ast::ColumnRef{.star = true})});
  select.from.push_back(std::make_shared<ast::FromItem>(ast::TableRef{{.name = name}}));
  auto query = std::make_shared<ast::Query>(ast::Query{.body = std::move(select)});
  query->with.push_back(
      {.alias = {name}, .write = std::make_shared<ast::Statement>(std::move(write))});
  return query;
}

}  // namespace

template <typename RawNode>
ast::Statement::Node Converter::StatementOf(const Node* node) {
  return Convert(NodeAs<RawNode>(node));
}

ast::Statement::Node Converter::StatementNode(const Node* node) {
  using Method = ast::Statement::Node (Converter::*)(const Node*);
  static constexpr std::pair<NodeTag, Method> kConverters[] = {
      {T_SelectStmt, &Converter::StatementOf<SelectStmt>},
      {T_InsertStmt, &Converter::StatementOf<InsertStmt>},
      {T_UpdateStmt, &Converter::StatementOf<UpdateStmt>},
      {T_DeleteStmt, &Converter::StatementOf<DeleteStmt>},
      {T_MergeStmt, &Converter::StatementOf<MergeStmt>},
      {T_LockStmt, &Converter::StatementOf<LockStmt>},
      {T_CopyStmt, &Converter::StatementOf<CopyStmt>},
      {T_CreatedbStmt, &Converter::StatementOf<CreatedbStmt>},
      {T_AlterDatabaseStmt, &Converter::StatementOf<AlterDatabaseStmt>},
      {T_DropdbStmt, &Converter::StatementOf<DropdbStmt>},
      {T_CreateSchemaStmt, &Converter::StatementOf<CreateSchemaStmt>},
      {T_CreateStmt, &Converter::StatementOf<CreateStmt>},
      {T_CreateTableAsStmt, &Converter::StatementOf<CreateTableAsStmt>},
      {T_ViewStmt, &Converter::StatementOf<ViewStmt>},
      {T_CreateSeqStmt, &Converter::StatementOf<CreateSeqStmt>},
      {T_AlterSeqStmt, &Converter::StatementOf<AlterSeqStmt>},
      {T_AlterTableStmt, &Converter::StatementOf<AlterTableStmt>},
      {T_RenameStmt, &Converter::StatementOf<RenameStmt>},
      {T_AlterObjectSchemaStmt, &Converter::StatementOf<AlterObjectSchemaStmt>},
      {T_CommentStmt, &Converter::StatementOf<CommentStmt>},
      {T_IndexStmt, &Converter::StatementOf<IndexStmt>},
      {T_ReindexStmt, &Converter::StatementOf<ReindexStmt>},
      {T_ConstraintsSetStmt, &Converter::StatementOf<ConstraintsSetStmt>},
      {T_DropStmt, &Converter::StatementOf<DropStmt>},
      {T_TruncateStmt, &Converter::StatementOf<TruncateStmt>},
      {T_VariableSetStmt, &Converter::StatementOf<VariableSetStmt>},
      {T_VariableShowStmt, &Converter::StatementOf<VariableShowStmt>},
      {T_TransactionStmt, &Converter::StatementOf<TransactionStmt>},
      {T_ExplainStmt, &Converter::StatementOf<ExplainStmt>},
      {T_VacuumStmt, &Converter::StatementOf<VacuumStmt>},
      {T_PrepareStmt, &Converter::StatementOf<PrepareStmt>},
      {T_ExecuteStmt, &Converter::StatementOf<ExecuteStmt>},
      {T_DeallocateStmt, &Converter::StatementOf<DeallocateStmt>},
      {T_DiscardStmt, &Converter::StatementOf<DiscardStmt>},
      {T_CallStmt, &Converter::Call},
  };
  if (std::optional<ast::AccessStatement> statement = AccessStatement(node)) return *statement;
  if (std::optional<ast::ObjectStatement> statement = ObjectStatement(node)) return *statement;
  if (std::optional<ast::DesignStatement> statement = DesignStatement(node)) return *statement;
  if (std::optional<ast::SessionStatement> statement = SessionStatement(node)) return *statement;
  for (const auto& [tag, convert] : kConverters) {
    if (tag == nodeTag(node)) return (this->*convert)(node);
  }
  throw NotSupported(StatementName());
}

ast::Statement::Node Converter::Call(const Node* node) {
  const FuncCall& call = *NodeAs<CallStmt>(node).funccall;
  Refuse(call.agg_star || call.agg_distinct || call.func_variadic || call.agg_order != nullptr,
         "this form of CALL", call.location);
  return ast::CallProcedure{Convert(call)};
}

std::string Converter::StatementName() const {
  std::string name;
  for (const Token& token : Tokenize(typed_statement_)) {
    if (token.kind != Token::Kind::kWord) break;
    name += (name.empty() ? "" : " ") + UpperCase(token.Name());
    if (std::ranges::count(kLeadingWords, token.Name()) == 0) break;
  }
  return name;
}

std::vector<ast::Option> Converter::Options(const List* options) const {
  std::vector<ast::Option> result;
  for (const DefElem* element : Items<DefElem>(options)) {
    ast::Option option{.name = element->defname, .offset = At(element->location)};
    if (element->arg != nullptr && IsA(element->arg, List)) {
      for (const Node* item : Items(&NodeAs<List>(element->arg))) {
        option.list.push_back(OptionValue(item));
      }
    } else if (element->arg != nullptr) {
      option.value = OptionValue(element->arg);
    }
    result.push_back(std::move(option));
  }
  return result;
}

std::string Converter::OptionValue(const Node* value) const {
  switch (nodeTag(value)) {
    case T_String:
      return NodeAs<String>(value).sval;
    case T_Integer:
      return std::to_string(NodeAs<Integer>(value).ival);
    case T_Float:
      return NodeAs<Float>(value).fval;
    case T_Boolean:
      return NodeAs<Boolean>(value).boolval ? "true" : "false";
    case T_A_Star:
      return "*";
    default:
      return Convert(RequireConstant(value)).text;
  }
}

ast::Statement::Node Converter::Convert(const SelectStmt& select) {
  const SelectStmt* first = &select;
  while (first->op != SETOP_NONE) first = first->larg;
  handled_into_ = first->intoClause;
  if (handled_into_ == nullptr) return Query(select);
  return CreateTableAs(*handled_into_, &NodeAs<Node>(&select));
}

ast::Copy Converter::Convert(const CopyStmt& copy) {
  Refuse(copy.is_program, "COPY with PROGRAM");
  Refuse(copy.whereClause != nullptr, "COPY with WHERE");
  ast::Copy result{
      .is_from = copy.is_from, .columns = Strings(copy.attlist), .options = Options(copy.options)};
  if (copy.relation != nullptr) result.table = Name(*copy.relation);
  if (copy.query != nullptr) {
    Refuse(IsA(copy.query, MergeStmt), "MERGE in COPY");
    result.query = IsA(copy.query, SelectStmt) ? Subquery(copy.query)
                                               : ReturnedRowsOf(StatementNode(copy.query));
  }
  if (copy.filename != nullptr) result.file = copy.filename;
  return result;
}

ast::CreateDatabase Converter::Convert(const CreatedbStmt& create) const {
  return {create.dbname, Options(create.options)};
}

ast::AlterDatabase Converter::Convert(const AlterDatabaseStmt& alter) const {
  return {alter.dbname, Options(alter.options)};
}

// FORCE is the only option in the grammar.
ast::DropDatabase Converter::Convert(const DropdbStmt& drop) const {
  return {.name = drop.dbname, .if_exists = drop.missing_ok, .force = drop.options != nullptr};
}

ast::CreateSchema Converter::Convert(const CreateSchemaStmt& create) const {
  Refuse(create.schemaElts != nullptr, "CREATE SCHEMA with statements inside");
  return {create.schemaname != nullptr ? create.schemaname : "", create.if_not_exists,
          create.authrole != nullptr ? std::optional(RoleName(*create.authrole)) : std::nullopt};
}

ast::CreateView Converter::Convert(const ViewStmt& view) {
  if (Recorded(*view.view, nullptr).unlogged) {
    throw SqlError(SqlState::kSyntaxError,
                   "views cannot be unlogged because they do not have storage");
  }
  return {Name(*view.view),        view.replace,     Strings(view.aliases), Subquery(view.query),
          IsTemporary(*view.view), ViewOptions(view)};
}

ast::Drop Converter::Convert(const DropStmt& drop) const {
  ast::Drop result{.kind = ObjectKind(drop.removeType),
                   .if_exists = drop.missing_ok,
                   .cascade = drop.behavior == DROP_CASCADE,
                   .concurrently = drop.concurrent};
  if (drop.removeType == OBJECT_SCHEMA) {
    for (std::string& name : Strings(drop.objects)) {
      result.names.push_back({.name = std::move(name)});
    }
    return result;
  }
  for (const List* name : Items<List>(drop.objects)) result.names.push_back(Name(name, -1));
  return result;
}

ast::Truncate Converter::Convert(const TruncateStmt& truncate) const {
  ast::Truncate result{.restart_identity = truncate.restart_seqs,
                       .cascade = truncate.behavior == DROP_CASCADE};
  for (const RangeVar* table : Items<RangeVar>(truncate.relations)) {
    result.tables.push_back(Name(*table));
  }
  return result;
}

ast::Statement::Node Converter::Convert(const VariableSetStmt& set) const {
  using enum ast::Set::Kind;
  Refuse(set.kind == VAR_SET_CURRENT, "SET ... FROM CURRENT");
  if (set.kind == VAR_RESET_ALL) return ast::Set{.kind = kResetAll};
  const std::string_view name = set.name;
  if (set.kind == VAR_SET_MULTI) {
    using enum ast::Transaction::Kind;
    if (name == "TRANSACTION SNAPSHOT") {
      Refuse(set.is_local, "SET LOCAL TRANSACTION SNAPSHOT");
      return ast::Transaction{kSetSnapshot, {{"snapshot", OptionValue(Items(set.args).front())}}};
    }
    Refuse(name != "TRANSACTION" && set.is_local, "SET LOCAL SESSION CHARACTERISTICS");
    return ast::Transaction{name == "TRANSACTION" ? kSetTransaction : kSetSessionCharacteristics,
                            Options(set.args)};
  }
  ast::Set result{.kind = kValue, .name = set.name, .local = set.is_local};
  if (set.kind != VAR_SET_VALUE) result.kind = set.kind == VAR_RESET ? kReset : kToDefault;
  for (const Node* value : Items(set.args)) {
    // Only SET TIME ZONE INTERVAL '...' has a cast.
    const bool is_interval = IsA(value, TypeCast);
    if (is_interval) value = NodeAs<TypeCast>(value).arg;
    auto& literal = result.values.emplace_back(Convert(RequireConstant(value)));
    if (is_interval) literal.text = "INTERVAL '" + literal.text + "'";
  }
  return result;
}

ast::Transaction Converter::Convert(const TransactionStmt& transaction) const {
  using enum ast::Transaction::Kind;
  constexpr std::array kKinds = {kBegin,     kStart,   kCommit,    kRollback,
                                 kSavepoint, kRelease, kRollbackTo};
  Refuse(transaction.gid != nullptr, "a prepared transaction");
  return {kKinds.at(transaction.kind), Options(transaction.options),
          transaction.savepoint_name == nullptr ? "" : transaction.savepoint_name,
          transaction.chain};
}

// PostgreSQL numbers the modes in the same order, from 1.
ast::LockTable Converter::Convert(const LockStmt& lock) const {
  ast::LockTable result{.mode = static_cast<ast::LockTable::Mode>(lock.mode - 1),
                        .no_wait = lock.nowait};
  for (const RangeVar* table : Items<RangeVar>(lock.relations))
    result.tables.push_back(Name(*table));
  return result;
}

ast::Explain Converter::Convert(const ExplainStmt& explain) {
  const Node* planned = explain.query;
  Refuse(IsA(planned, RefreshMatViewStmt), "EXPLAIN of REFRESH MATERIALIZED VIEW");
  if (IsA(planned, DeclareCursorStmt)) planned = NodeAs<DeclareCursorStmt>(planned).query;
  return {Options(explain.options), std::make_shared<ast::Statement>(StatementNode(planned))};
}

ast::Vacuum Converter::Convert(const VacuumStmt& vacuum) const {
  ast::Vacuum result{.is_vacuum = vacuum.is_vacuumcmd, .options = Options(vacuum.options)};
  for (const VacuumRelation* target : Items<VacuumRelation>(vacuum.rels)) {
    result.targets.push_back({Name(*target->relation), Strings(target->va_cols)});
  }
  return result;
}

ast::Prepare Converter::Convert(const PrepareStmt& prepare) {
  ast::Prepare result{.name = prepare.name};
  for (const TypeName* type : Items<TypeName>(prepare.argtypes))
    result.types.push_back(Type(*type));
  result.statement = std::make_shared<ast::Statement>(ast::Statement{StatementNode(prepare.query)});
  return result;
}

ast::Execute Converter::Convert(const ExecuteStmt& execute) {
  return {execute.name, Expressions(execute.params)};
}

ast::Deallocate Converter::Convert(const DeallocateStmt& deallocate) const {
  return deallocate.name == nullptr ? ast::Deallocate{} : ast::Deallocate{deallocate.name};
}

ast::Discard Converter::Convert(const DiscardStmt& discard) const {
  using enum ast::Discard::Kind;
  constexpr std::array kKinds = {kAll, kPlans, kSequences, kTemporary};
  return {kKinds.at(discard.target)};
}

}  // namespace threescore
