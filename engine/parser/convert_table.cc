// Converter: CREATE TABLE and CREATE TABLE AS, with their WITH options.
#include <algorithm>

#include "engine/parser/converter.h"
#include "engine/parser/lexer.h"
#include "engine/parser/synapse.h"

namespace threescore {
namespace {

constexpr char kPermanent = 'p', kTemporary = 't';  // RangeVar::relpersistence

// The beginnings of the options that PostgreSQL or Synapse has.
constexpr std::string_view kUnsupportedOptions[] = {
    "autovacuum_",        "clustered ", "fillfactor",       "heap",      "location",
    "log_autovacuum_",    "oids",       "parallel_workers", "partition", "toast_tuple_target",
    "user_catalog_table", "vacuum_"};

// A distribution's words: {"hash", "a", "b"} or {"replicate"}. Empty if malformed.
using Words = std::vector<std::string>;

Words WordsOfString(std::string_view text) {
  const std::vector<Token> tokens = Tokenize(text);
  if (tokens.size() > 1 && (tokens.size() < 4 || tokens.size() % 2 == 1)) return {};
  Words words;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (i % 2 == 0) {
      if (!tokens[i].IsName()) return {};
      words.push_back(tokens[i].Name());
    } else if (!tokens[i].Is(i == 1 ? '(' : i + 1 == tokens.size() ? ')' : ',')) {
      return {};
    }
  }
  return words;
}

Words WordsOfType(const TypeName& type) {
  if (list_length(type.names) != 1 || type.arrayBounds != nullptr || type.setof) return {};
  Words words = {NodeAs<String>(linitial(type.names)).sval};
  for (const ColumnRef* column : Items<ColumnRef>(type.typmods)) {
    if (!IsA(column, ColumnRef) || list_length(column->fields) != 1) return {};
    words.emplace_back(NodeAs<String>(linitial(column->fields)).sval);
  }
  return words;
}

}  // namespace

ast::CreateTable Converter::Convert(const CreateStmt& create) {
  Refuse(create.partspec != nullptr || create.partbound != nullptr, "partitioning");
  Refuse(create.inhRelations != nullptr, "INHERITS");
  Refuse(create.ofTypename != nullptr, "CREATE TABLE OF");
  Refuse(create.tablespacename != nullptr, "TABLESPACE");
  Refuse(create.accessMethod != nullptr, "a table access method");
  ast::CreateTable result{.name = Name(*create.relation),
                          .if_not_exists = create.if_not_exists,
                          .temporary = IsTemporary(*create.relation),
                          .on_commit = static_cast<ast::OnCommit>(create.oncommit),
                          .distribution = TableOptions(create.options)};
  for (const Node* element : Items(create.tableElts)) {
    if (IsA(element, TableLikeClause)) {
      result.elements.emplace_back(Convert(NodeAs<TableLikeClause>(element)));
    } else if (IsA(element, Constraint)) {
      ast::ColumnDefinition holder;
      AddTableConstraint(NodeAs<Constraint>(element), holder);
      const auto elements = std::back_inserter(result.elements);
      std::ranges::move(holder.checks, elements);
      std::ranges::move(holder.keys, elements);
      std::ranges::move(holder.foreign_keys, elements);
    } else {
      result.elements.emplace_back(Column(NodeAs<ColumnDef>(element), result.name.name));
    }
  }
  return result;
}

ast::TableLike Converter::Convert(const TableLikeClause& like) const {
  const auto includes = [&](TableLikeOption option) { return (like.options & option) != 0; };
  return {.table = Name(*like.relation),
          .comments = includes(CREATE_TABLE_LIKE_COMMENTS),
          .constraints = includes(CREATE_TABLE_LIKE_CONSTRAINTS),
          .defaults = includes(CREATE_TABLE_LIKE_DEFAULTS),
          .generated = includes(CREATE_TABLE_LIKE_GENERATED),
          .identity = includes(CREATE_TABLE_LIKE_IDENTITY),
          .indexes = includes(CREATE_TABLE_LIKE_INDEXES)};
}

void Converter::AddTableConstraint(const Constraint& constraint, ast::ColumnDefinition& holder) {
  Refuse(constraint.contype == CONSTR_EXCLUSION, "EXCLUDE", constraint.location);
  if (constraint.contype == CONSTR_CHECK) {
    holder.checks.push_back(Check(constraint));
  } else if (constraint.contype == CONSTR_FOREIGN) {
    holder.foreign_keys.push_back(ForeignKey(constraint));
  } else {
    holder.keys.push_back(Key(constraint));
  }
}

// NO INHERIT needs no field, as no table has children.
ast::Check Converter::Check(const Constraint& constraint) {
  return {constraint.conname == nullptr ? "" : constraint.conname, Expression(constraint.raw_expr),
          constraint.skip_validation};
}

ast::CreateTableAs Converter::Convert(const CreateTableAsStmt& create) {
  ast::CreateTableAs result = CreateTableAs(*create.into, create.query);
  result.if_not_exists = create.if_not_exists;
  if (IsA(create.query, ExecuteStmt)) result.execute = Convert(NodeAs<ExecuteStmt>(create.query));
  result.materialized = create.objtype == OBJECT_MATVIEW;
  return result;
}

ast::CreateTableAs Converter::CreateTableAs(const IntoClause& into, const Node* query) {
  Refuse(into.tableSpaceName != nullptr, "TABLESPACE");
  Refuse(into.accessMethod != nullptr, "a table access method");
  return {.name = Name(*into.rel),
          .temporary = IsTemporary(*into.rel),
          .on_commit = static_cast<ast::OnCommit>(into.onCommit),
          .columns = Strings(into.colNames),
          .distribution = TableOptions(into.options),
          .query = IsA(query, ExecuteStmt) ? nullptr : Subquery(query),
          .with_data = !into.skipData};
}

bool Converter::IsTemporary(const RangeVar& relation) const {
  const bool temporary = relation.relpersistence == kTemporary;
  Refuse(!temporary && relation.relpersistence != kPermanent, "UNLOGGED", relation.location);
  return temporary;
}

ast::TypeName Converter::ColumnType(const ColumnDef& column) const {
  Refuse(column.compression != nullptr, "COMPRESSION", column.location);
  Refuse(column.fdwoptions != nullptr, "OPTIONS on a column", column.location);
  ast::TypeName type = Type(*column.typeName);
  type.collation = CollationName(column.collClause);
  return type;
}

ast::QualifiedName Converter::CollationName(const CollateClause* clause) const {
  return clause != nullptr ? Name(clause->collname, clause->location) : ast::QualifiedName();
}

ast::ColumnDefinition Converter::Column(const ColumnDef& column, std::string_view table) {
  using enum ast::ColumnDefinition::Generated;
  ast::ColumnDefinition result{
      .name = column.colname, .type = ColumnType(column), .offset = At(column.location)};
  for (const Constraint* constraint : Items<Constraint>(column.constraints)) {
    const auto forbid = [&](bool conflict, std::string_view what) {
      if (!conflict) return;
      throw SqlError(SqlState::kSyntaxError, R"({} for column "{}" of table "{}")", what,
                     column.colname, table)
          .At(At(constraint->location));
    };
    const ConstrType type = constraint->contype;
    if (type == CONSTR_NULL || type == CONSTR_NOTNULL) {
      (type == CONSTR_NULL ? result.says_null : result.not_null) = true;
      forbid(result.says_null && result.not_null, "conflicting NULL/NOT NULL declarations");
    } else if (type == CONSTR_DEFAULT || type == CONSTR_GENERATED || type == CONSTR_IDENTITY) {
      forbid(result.value != nullptr || result.generated != kNo,
             "multiple default values specified");
      result.value = Expression(constraint->raw_expr);
      result.identity = SequenceOptions(constraint->options);
      if (type == CONSTR_GENERATED) result.generated = kStored;
      if (type == CONSTR_IDENTITY) result.generated = IdentityKind(constraint->generated_when);
    } else if (type == CONSTR_CHECK) {
      result.checks.push_back(Check(*constraint));
    }
  }
  AddColumnKeys(column.constraints, result);
  return result;
}

// Every table is a columnstore, so saying so changes nothing.
ast::Distribution Converter::TableOptions(const List* options) const {
  ast::Distribution distribution;
  std::vector<std::string_view> seen;
  for (const DefElem* option : Items<DefElem>(options)) {
    const std::string_view name = option->defname;
    Refuse(option->defnamespace != nullptr, "a qualified table option", option->location);
    if (std::ranges::find(seen, name) != seen.end()) {
      throw SqlError(SqlState::kInvalidParameterValue, "parameter \"{}\" specified more than once",
                     name);
    }
    seen.push_back(name);
    if (name == "distribution") {
      distribution = Distribution(*option);
    } else if (name != kColumnstoreOption || option->arg != nullptr) {
      for (const std::string_view prefix : kUnsupportedOptions) {
        Refuse(name.starts_with(prefix), fmt::format("table option \"{}\"", name),
               option->location);
      }
      throw SqlError(SqlState::kInvalidParameterValue, "unrecognized parameter \"{}\"", name);
    }
  }
  return distribution;
}

ast::Distribution Converter::Distribution(const DefElem& option) const {
  using enum ast::Distribution::Kind;
  Words words;
  if (option.arg != nullptr && IsA(option.arg, String)) {
    words = WordsOfString(NodeAs<String>(option.arg).sval);
  } else if (option.arg != nullptr && IsA(option.arg, TypeName)) {
    words = WordsOfType(NodeAs<TypeName>(option.arg));
  }
  const int offset = At(option.location);
  if (words == Words{"round_robin"}) return {kRoundRobin, {}, offset};
  if (words == Words{"replicate"}) return {kReplicate, {}, offset};
  if (words.size() > 1 && words[0] == "hash") {
    return {kHash, Words(words.begin() + 1, words.end()), offset};
  }
  throw SqlError(SqlState::kInvalidParameterValue, "invalid value for parameter \"distribution\"")
      .Hint("Write HASH (column, ...), ROUND_ROBIN or REPLICATE.")
      .At(offset);
}

}  // namespace threescore
