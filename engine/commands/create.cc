// CREATE SCHEMA, TABLE, TABLE AS and VIEW.
#include <algorithm>
#include <unordered_set>

#include "engine/commands/handlers.h"
#include "engine/commands/run_query.h"

namespace threescore::commands {
namespace {

constexpr size_t kMaxColumns = 1600;
constexpr std::string_view kSystemColumns[] = {"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"};

bool IsPseudoType(const Type& type) {
  if (type.id == TypeId::kArray) return IsPseudoType(type.element());
  return InfoOf(type.id).category == 'P' || type.id == TypeId::kUnknown;
}

void CheckColumns(const Relation& relation) {
  if (relation.columns.size() > kMaxColumns) {
    throw SqlError(SqlState::kTooManyColumns, "tables can have at most {} columns", kMaxColumns);
  }
  std::unordered_set<std::string_view> names;
  for (const Field& column : relation.columns) {
    if (!names.insert(column.name).second) {
      throw SqlError(SqlState::kDuplicateColumn, "column \"{}\" specified more than once",
                     column.name);
    }
    if (relation.kind == RelationKind::kTable &&
        std::ranges::count(kSystemColumns, column.name) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     "column name \"{}\" conflicts with a system column name", column.name);
    }
    if (IsPseudoType(column.type)) {
      throw SqlError(SqlState::kInvalidTableDefinition, "column \"{}\" has pseudo-type {}",
                     column.name, column.type.ToString());
    }
  }
}

// The first ones are renamed to `names`.
std::vector<Field> FieldsOf(const std::vector<BoundColumn>& columns,
                            const std::vector<std::string>& names) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (FieldId i = 0; i < columns.size(); ++i) {
    fields.push_back({i + 1, i < names.size() ? names[i] : columns[i].name, columns[i].type});
  }
  return fields;
}

// The relation that has the name which a new one would get.
const Relation* FindNamesake(const ast::QualifiedName& name, const CatalogView& catalog) {
  try {
    return catalog.database().relations.Find(name.name, catalog.CreationSchema(NameOf(name)).oid);
  } catch (SqlError& error) {
    error.At(name.offset);
    throw;
  }
}

// Whether IF NOT EXISTS applies. Without it, a name that is taken is an error.
bool IsSkipped(const ast::QualifiedName& name, bool if_not_exists, const CommandContext& context) {
  if (FindNamesake(name, context.catalog()) == nullptr) return false;
  if (!if_not_exists) {
    throw SqlError(SqlState::kDuplicateTable, "relation \"{}\" already exists", name.name);
  }
  context.session.Notice(
      {SqlState::kDuplicateTable, "relation \"{}\" already exists, skipping", name.name});
  return true;
}

Relation NewRelation(const ast::QualifiedName& name, RelationKind kind, std::vector<Field> columns,
                     const CommandContext& context) {
  Relation relation{.oid = context.session.store.NewOid(),
                    .schema = context.catalog().CreationSchema(NameOf(name)).oid,
                    .name = name.name,
                    .kind = kind,
                    .owner = context.session.user.oid,
                    .columns = std::move(columns)};
  CheckColumns(relation);
  return relation;
}

std::vector<FieldId> HashKeys(const ast::Distribution& distribution,
                              const std::vector<Field>& columns) {
  std::vector<FieldId> keys;
  for (const std::string& name : distribution.columns) {
    const auto column = std::ranges::find(columns, name, &Field::name);
    if (column == columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn,
                     "column \"{}\" named in DISTRIBUTION does not exist", name)
          .At(distribution.offset);
    }
    if (std::ranges::count(keys, column->id) > 0) {
      throw SqlError(SqlState::kDuplicateColumn, "column \"{}\" appears twice in DISTRIBUTION",
                     name)
          .At(distribution.offset);
    }
    keys.push_back(column->id);
  }
  return keys;
}

Relation NewTable(const ast::QualifiedName& name, std::vector<Field> columns,
                  const ast::Distribution& distribution, const CommandContext& context) {
  using enum ast::Distribution::Kind;
  Relation table = NewRelation(name, RelationKind::kTable, std::move(columns), context);
  const DistributionKind kind = distribution.kind == kHash        ? DistributionKind::kHash
                                : distribution.kind == kReplicate ? DistributionKind::kReplicate
                                                                  : DistributionKind::kRoundRobin;
  table.table = std::make_shared<TableVersion>(TableVersion{
      {table.oid, table.name, table.columns, kind, HashKeys(distribution, table.columns)}});
  return table;
}

// Other views may read the old columns, so a new definition can only add to them.
void CheckReplacement(const Relation& old, const Relation& view) {
  if (old.kind != RelationKind::kView) {
    throw SqlError(SqlState::kWrongObjectType, "\"{}\" is not a view", old.name);
  }
  if (view.columns.size() < old.columns.size()) {
    throw SqlError(SqlState::kInvalidTableDefinition, "cannot drop columns from view");
  }
  for (size_t i = 0; i < old.columns.size(); ++i) {
    const Field &before = old.columns[i], &after = view.columns[i];
    if (before.name != after.name) {
      throw SqlError(SqlState::kInvalidTableDefinition,
                     "cannot change name of view column \"{}\" to \"{}\"", before.name, after.name);
    }
    if (before.type != after.type) {
      throw SqlError(SqlState::kInvalidTableDefinition,
                     "cannot change data type of view column \"{}\" from {} to {}", before.name,
                     before.type.ToString(), after.type.ToString());
    }
  }
}

}  // namespace

CommandPtr Start(const ast::CreateSchema& create, CommandContext& context) {
  SessionContext& session = context.session;
  session.RequireWritable("CREATE SCHEMA");
  if (create.name.starts_with("pg_")) {
    throw SqlError(SqlState::kReservedName, "unacceptable schema name \"{}\"", create.name)
        .Detail("The prefix \"pg_\" is reserved for system schemas.");
  }
  if (create.if_not_exists && context.catalog().database().schemas.Find(create.name) != nullptr) {
    session.Notice(
        {SqlState::kDuplicateSchema, "schema \"{}\" already exists, skipping", create.name});
  } else {
    session.transaction.Add(change::CreateSchema{
        session.database, {session.store.NewOid(), create.name, session.user.oid}});
  }
  return Done("CREATE SCHEMA");
}

CommandPtr Start(const ast::CreateTable& create, CommandContext& context) {
  SessionContext& session = context.session;
  session.RequireWritable("CREATE TABLE");
  if (IsSkipped(create.name, create.if_not_exists, context)) return Done("CREATE TABLE");
  std::vector<Field> columns;
  for (const auto& element : create.elements) {
    const auto& column = std::get<ast::ColumnDefinition>(element);
    columns.push_back({static_cast<FieldId>(columns.size() + 1), column.name,
                       BindTypeName(column.type, context.catalog()), column.not_null});
  }
  session.transaction.Add(change::CreateRelation{
      session.database, NewTable(create.name, std::move(columns), create.distribution, context)});
  return Done("CREATE TABLE");
}

std::optional<BoundStatement> BindCreateTableAs(const ast::CreateTableAs& create, bool for_real,
                                                CommandContext& context) {
  SessionContext& session = context.session;
  BoundStatement query = BindQuery(*create.query, context.binding());
  if (for_real) session.RequireWritable("CREATE TABLE AS");
  if (IsSkipped(create.name, create.if_not_exists, context)) return std::nullopt;
  if (create.columns.size() > query.columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "too many column names were specified");
  }
  const Relation table =
      NewTable(create.name, FieldsOf(query.columns, create.columns), create.distribution, context);
  if (for_real) session.transaction.Add(change::CreateRelation{session.database, table});
  return WriteResultTo(table.table, std::move(query));
}

CommandPtr Start(const ast::CreateTableAs& create, CommandContext& context) {
  const std::optional<BoundStatement> bound = BindCreateTableAs(create, /*for_real=*/true, context);
  if (!bound || !create.with_data) return Done("CREATE TABLE AS");
  const uint64_t rows = RunWrite(MakePhysicalPlan(*bound, context), *bound, context).rows;
  return Done(fmt::format("SELECT {}", rows));
}

CommandPtr Start(const ast::CreateView& create, CommandContext& context) {
  SessionContext& session = context.session;
  session.RequireWritable("CREATE VIEW");
  BindContext binding = context.binding();
  binding.parameter_types.reset();
  BoundView bound = BindView(create, context.statement_text, binding);
  if (create.columns.size() > bound.columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "CREATE VIEW specifies more column names than columns");
  }
  const Relation* old = FindNamesake(create.name, context.catalog());
  Relation view = NewRelation(create.name, RelationKind::kView,
                              FieldsOf(bound.columns, create.columns), context);
  view.definition = std::move(bound.definition);
  view.dependencies = std::move(bound.dependencies);
  if (old != nullptr && create.or_replace) {
    CheckReplacement(*old, view);
    view.oid = old->oid;
    view.owner = old->owner;
    session.transaction.Add(
        change::ReplaceView{session.database, std::move(view), old->definition});
  } else {
    session.transaction.Add(change::CreateRelation{session.database, std::move(view)});
  }
  return Done("CREATE VIEW");
}

}  // namespace threescore::commands
