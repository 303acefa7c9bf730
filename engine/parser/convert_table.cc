// Converter: CREATE TABLE and CREATE TABLE AS, with their WITH options.
#include <algorithm>

#include "engine/parser/converter.h"
#include "engine/parser/lexer.h"
#include "engine/parser/synapse.h"

namespace threescore {
namespace {

constexpr char kPermanent = 'p', kTemporary = 't';  // RangeVar::relpersistence

constexpr std::pair<ConstrType, std::string_view> kUnsupportedConstraints[] = {
    {CONSTR_DEFAULT, "DEFAULT"},
    {CONSTR_IDENTITY, "an identity column"},
    {CONSTR_GENERATED, "a generated column"},
    {CONSTR_CHECK, "CHECK"},
    {CONSTR_PRIMARY, "PRIMARY KEY"},
    {CONSTR_UNIQUE, "UNIQUE"},
    {CONSTR_EXCLUSION, "EXCLUDE"},
    {CONSTR_FOREIGN, "FOREIGN KEY"},
};

// The beginnings of the options that PostgreSQL or Synapse has.
constexpr std::string_view kUnsupportedOptions[] = {
    "autovacuum_",        "clustered ", "fillfactor",       "heap",      "location",
    "log_autovacuum_",    "oids",       "parallel_workers", "partition", "toast_tuple_target",
    "user_catalog_table", "vacuum_"};

std::string_view ConstraintName(const Constraint& constraint) {
  for (const auto& [type, name] : kUnsupportedConstraints) {
    if (type == constraint.contype) return name;
  }
  return "DEFERRABLE or INITIALLY";
}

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
  Refuse(create.oncommit != ONCOMMIT_NOOP, "ON COMMIT");
  Refuse(create.tablespacename != nullptr, "TABLESPACE");
  Refuse(create.accessMethod != nullptr, "a table access method");
  ast::CreateTable result{.name = NewRelationName(*create.relation),
                          .if_not_exists = create.if_not_exists,
                          .distribution = TableOptions(create.options)};
  for (const Node* element : Items(create.tableElts)) {
    Refuse(IsA(element, TableLikeClause), "CREATE TABLE LIKE");
    if (IsA(element, Constraint)) {
      const auto& constraint = NodeAs<Constraint>(element);
      throw NotSupported(ConstraintName(constraint)).At(At(constraint.location));
    }
    result.elements.emplace_back(Column(NodeAs<ColumnDef>(element), result.name.name));
  }
  return result;
}

ast::CreateTableAs Converter::Convert(const CreateTableAsStmt& create) {
  Refuse(create.objtype != OBJECT_TABLE, "CREATE MATERIALIZED VIEW");
  Refuse(IsA(create.query, ExecuteStmt), "CREATE TABLE AS EXECUTE");
  ast::CreateTableAs result = CreateTableAs(*create.into, create.query);
  result.if_not_exists = create.if_not_exists;
  return result;
}

ast::CreateTableAs Converter::CreateTableAs(const IntoClause& into, const Node* query) {
  Refuse(into.onCommit != ONCOMMIT_NOOP, "ON COMMIT");
  Refuse(into.tableSpaceName != nullptr, "TABLESPACE");
  Refuse(into.accessMethod != nullptr, "a table access method");
  return {.name = NewRelationName(*into.rel),
          .columns = Strings(into.colNames),
          .distribution = TableOptions(into.options),
          .query = Subquery(query),
          .with_data = !into.skipData};
}

ast::QualifiedName Converter::NewRelationName(const RangeVar& relation) const {
  Refuse(relation.relpersistence != kPermanent,
         relation.relpersistence == kTemporary ? "TEMPORARY" : "UNLOGGED", relation.location);
  return Name(relation);
}

ast::ColumnDefinition Converter::Column(const ColumnDef& column, std::string_view table) const {
  Refuse(column.collClause != nullptr, "COLLATE on a column", column.location);
  Refuse(column.compression != nullptr, "COMPRESSION", column.location);
  Refuse(column.fdwoptions != nullptr, "OPTIONS on a column", column.location);
  std::optional<bool> not_null;
  for (const Constraint* constraint : Items<Constraint>(column.constraints)) {
    const bool says_not_null = constraint->contype == CONSTR_NOTNULL;
    Refuse(!says_not_null && constraint->contype != CONSTR_NULL, ConstraintName(*constraint),
           constraint->location);
    if (not_null == !says_not_null) {
      throw SqlError(SqlState::kSyntaxError,
                     R"(conflicting NULL/NOT NULL declarations for column "{}" of table "{}")",
                     column.colname, table)
          .At(At(constraint->location));
    }
    not_null = says_not_null;
  }
  return {column.colname, Type(*column.typeName), not_null.value_or(false), At(column.location)};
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
