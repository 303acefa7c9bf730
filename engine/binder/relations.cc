#include "engine/binder/relations.h"

#include <algorithm>

#include "engine/base/serial.h"
#include "engine/parser/parser.h"

namespace threescore::binder {
namespace {

constexpr uint32_t kViewVersion = 1;

struct FrozenColumn {
  FieldId id = 0;
  std::string name;

  static auto Fields(auto& self) { return std::tie(self.id, self.name); }
};

struct FrozenRelation {
  std::string schema, name;  // As the view's text has them.
  Oid oid = 0;
  std::vector<FrozenColumn> columns;

  static auto Fields(auto& self) {
    return std::tie(self.schema, self.name, self.oid, self.columns);
  }
};

}  // namespace

struct StoredView {
  ast::QueryPtr query;
  FormatSettings format;
  std::vector<FrozenRelation> relations;
};

namespace {

std::shared_ptr<const StoredView> LoadView(const Relation& relation) {
  ByteReader reader(relation.definition);
  if (const auto version = reader.Read<uint32_t>(); version != kViewVersion) {
    throw SqlError(SqlState::kDataCorrupted, "view \"{}\" is stored in the unknown format {}",
                   relation.name, version);
  }
  const std::vector<ast::Statement> statements = Parse(reader.Read<std::string_view>());
  const auto* create = statements.size() == 1 ? statements[0].As<ast::CreateView>() : nullptr;
  if (create == nullptr) ByteReader::ThrowMalformed();
  auto view = std::make_shared<StoredView>(StoredView{create->query});
  reader.ReadInto(view->format);
  reader.ReadInto(view->relations);
  return view;
}

// Requires that a view is open.
const FrozenRelation* FindFrozen(const Binding& binding, const ast::QualifiedName& name) {
  for (const FrozenRelation& frozen : binding.views.at(binding.open_views.back())->relations) {
    if (frozen.schema == name.schema && frozen.name == name.name) return &frozen;
  }
  return nullptr;
}

std::vector<FrozenColumn> Freeze(const Relation& relation) {
  std::vector<FrozenColumn> columns;
  columns.reserve(relation.columns.size());
  for (const Field& field : relation.columns) columns.push_back({field.id, field.name});
  return columns;
}

// One output for each column of the view.
BoundQuery ExpandView(Binding& binding, const Relation& relation) {
  if (std::ranges::count(binding.open_views, relation.oid) > 0) {
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   "infinite recursion detected in rules for relation \"{}\"", relation.name);
  }
  std::shared_ptr<const StoredView>& view = binding.views[relation.oid];
  if (view == nullptr) view = LoadView(relation);
  binding.open_views.push_back(relation.oid);
  const FormatSettings* const outer_format = std::exchange(binding.literal_format, &view->format);
  BoundQuery query = BindTypedQuery(binding, nullptr, *view->query);
  binding.literal_format = outer_format;
  binding.open_views.pop_back();
  CHECK(query.outputs.size() == relation.columns.size());
  return query;
}

BoundQuery ScanTable(Binding& binding, const Relation& relation) {
  BoundQuery query;
  std::vector<Column> columns;
  std::vector<FieldId> fields;
  std::vector<size_t> positions;
  for (const Field& field : relation.columns) {
    positions.push_back(columns.size());
    fields.push_back(field.id);
    columns.push_back(binding.NewColumn(field.type, field.name));
    query.outputs.push_back({field.name, {columns.back().Ref()}});
  }
  query.plan = relation.kind == RelationKind::kTable
                   ? binding.Add(Scan{relation.table, std::move(columns), std::move(fields)})
                   : binding.Add(SystemScan{relation.oid, relation.name, std::move(columns),
                                            std::move(positions)});
  return query;
}

}  // namespace

const Relation* FindRelation(Binding& binding, const ast::QualifiedName& name) {
  const CatalogView& catalog = binding.context.catalog;
  if (!binding.open_views.empty()) {
    const FrozenRelation* frozen = FindFrozen(binding, name);
    return frozen != nullptr ? catalog.FindRelation(frozen->oid) : nullptr;
  }
  try {
    const Relation* relation = catalog.FindRelation({name.database, name.schema, name.name});
    if (relation != nullptr) binding.named_relations[{name.schema, name.name}] = relation;
    return relation;
  } catch (SqlError& error) {
    error.At(name.offset);
    throw;
  }
}

const Relation& GetRelation(Binding& binding, const ast::QualifiedName& name) {
  if (const Relation* relation = FindRelation(binding, name)) return *relation;
  throw SqlError(SqlState::kUndefinedTable, "relation \"{}{}{}\" does not exist", name.schema,
                 name.schema.empty() ? "" : ".", name.name)
      .At(name.offset);
}

Oid RelationOidOf(Binding& binding, std::string_view text, int offset) {
  ast::QualifiedName name = ParseQualifiedName(text);
  name.offset = offset;
  if (binding.stored_expression == nullptr) return GetRelation(binding, name).oid;
  return binding.stored_expression->OidOf(name.schema, name.name);
}

void RefuseIndex(const Relation& relation, int offset) {
  if (relation.kind != RelationKind::kIndex) return;
  throw SqlError(SqlState::kWrongObjectType, "\"{}\" is an index", relation.name).At(offset);
}

Source ReadRelation(Binding& binding, const Relation& relation, const ast::QualifiedName& name) {
  RefuseIndex(relation, name.offset);
  if (relation.kind == RelationKind::kSequence)
    throw NotSupported("reading a sequence as a table").At(name.offset);
  const BoundQuery query = relation.kind == RelationKind::kView ? ExpandView(binding, relation)
                                                                : ScanTable(binding, relation);
  Source source{query.plan};
  size_t position = 0;
  for (const FrozenColumn& column :
       binding.open_views.empty() ? Freeze(relation) : FindFrozen(binding, name)->columns) {
    // Columns never change places, so one pass finds them all.
    while (position < relation.columns.size() && relation.columns[position].id < column.id)
      ++position;
    if (position == relation.columns.size() || relation.columns[position].id != column.id) {
      // Dropped, so the view does not read it; but a list of aliases still counts it.
      source.columns.push_back({column.name, MakeConstant(Value(), TypeId::kText)});
      continue;
    }
    source.columns.push_back(
        {column.name, query.outputs[position].value.expr, relation.oid, column.id});
  }
  return source;
}

std::string ViewDefinition(const Binding& binding, std::string_view statement_text) {
  std::vector<FrozenRelation> relations;
  relations.reserve(binding.named_relations.size());
  for (const auto& [name, relation] : binding.named_relations) {
    relations.push_back({name.first, name.second, relation->oid, Freeze(*relation)});
  }
  ByteWriter writer;
  writer.Write(kViewVersion);
  writer.Write(statement_text);
  writer.Write(*binding.literal_format);
  writer.Write(relations);
  return writer.Finish();
}

}  // namespace threescore::binder
