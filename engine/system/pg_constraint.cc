// The catalogs of indexes and constraints.
#include <algorithm>
#include <set>

#include "engine/catalog/user_object.h"
#include "engine/system/built_ins.h"
#include "engine/system/definition.h"
#include "engine/system/definition_text.h"
#include "engine/system/node_tree.h"
#include "engine/system/relation_facts.h"
#include "engine/system/type_facts.h"
#include "engine/types/catalog_types.h"

namespace threescore {
namespace {

using enum NodeTree::Kind;

constexpr int kDescendingOption = 1, kNullsFirstOption = 2;

template <typename T>
Value CatalogVector(const std::vector<T>& items) {
  return ZeroBased(Cell(items).value.items());
}

void AddIndex(const Relation& table, const TableIndex& index, SystemRows& rows) {
  const std::vector<FieldId> fields = IndexedFields(index);
  std::vector<Oid> collations, classes;
  std::vector<int> options;
  for (const IndexKey& key : index.keys) {
    const Type& type = key.expression ? key.expression->type : ColumnById(table, key.field).type;
    collations.push_back(CollationOidOf(type));
    classes.push_back(OperatorClassOf(type, MethodOf(index), key.operator_class));
    options.push_back(key.descending * kDescendingOption + key.nulls_first * kNullsFirstOption);
  }
  rows.Add(
      {{"indexrelid", index.oid},
       {"indrelid", table.oid},
       {"indnatts", fields.size()},
       {"indnkeyatts", index.keys.size()},
       {"indisunique", index.is_unique()},
       {"indnullsnotdistinct", index.nulls_not_distinct},
       {"indisprimary", index.kind == IndexKind::kPrimaryKey},
       {"indimmediate", index.deferral == Deferral::kNotDeferrable},
       {"indisclustered", index.clustered},
       {"indisreplident", index.replica_identity},
       {"indkey", CatalogVector(fields)},
       {"indcollation", CatalogVector(collations)},
       {"indclass", CatalogVector(classes)},
       {"indoption", CatalogVector(options)},
       {"indexprs",
        index.KeyFields().empty() ? NodeTree{kIndexExpressions, index.oid}.ToString() : Cell()},
       {"indpred", index.predicate ? NodeTree{kIndexPredicate, index.oid}.ToString() : Cell()}});
}

void FillIndexes(const SystemContext& context, SystemRows& rows) {
  rows.SetUsual({{"indisvalid", true}, {"indisready", true}, {"indislive", true}});
  if (rows.KeysOf("indexrelid") != nullptr) {
    return ForEachRelation(context, rows, {.oid = "indexrelid"}, [&](const Relation& relation) {
      if (relation.kind != RelationKind::kIndex) return;
      const auto [table, index] = IndexOf(relation, context.catalog.database());
      AddIndex(table, index, rows);
    });
  }
  ForEachRelation(context, rows, {.oid = "indrelid"}, [&](const Relation& table) {
    for (const TableIndex& index : table.rules.indexes) AddIndex(table, index, rows);
  });
}

void FillIndexView(const SystemContext& context, SystemRows& rows) {
  ForEachRelation(context, rows, {.name = "tablename"}, [&](const Relation& table) {
    for (const TableIndex& index : table.rules.indexes) {
      rows.Add(
          {{"schemaname", SchemaName(table.schema, context.catalog)},
           {"tablename", table.name},
           {"indexname", index.name},
           {"indexdef",
            rows.Wants("indexdef") ? IndexDefinition(table, index, PrintingIn(context)) : Cell()}});
    }
  });
}

char ActionLetter(ReferentialAction action) { return "arcnd"[static_cast<size_t>(action)]; }

void AddForeignKey(const Relation& table, const ForeignKey& key, const Database& database,
                   SystemRows& rows) {
  const Relation& parent = *database.relations.Find(key.parent);
  std::vector<Oid> across, in_parent, in_child;
  for (size_t i = 0; i < key.fields.size(); ++i) {
    const Type& own = ColumnById(table, key.fields[i]).type;
    const Type& referenced = ColumnById(parent, key.parent_fields[i]).type;
    across.push_back(EqualityOperatorOf(referenced, own));
    in_parent.push_back(EqualityOperatorOf(referenced, referenced));
    in_child.push_back(EqualityOperatorOf(own, own));
  }
  rows.Add({{"oid", key.oid},
            {"conname", key.name},
            {"contype", 'f'},
            {"condeferrable", key.deferral != Deferral::kNotDeferrable},
            {"condeferred", key.deferral == Deferral::kInitiallyDeferred},
            {"convalidated", key.validated},
            {"conindid", key.parent_index},
            {"confrelid", key.parent},
            {"confupdtype", ActionLetter(key.on_update)},
            {"confdeltype", ActionLetter(key.on_delete)},
            {"confmatchtype", key.match_full ? 'f' : 's'},
            {"conkey", key.fields},
            {"confkey", key.parent_fields},
            {"conpfeqop", across},
            {"conppeqop", in_parent},
            {"conffeqop", in_child},
            {"confdelsetcols", NullIfEmpty(key.cleared_fields)}});
}

void AddKey(const TableIndex& index, SystemRows& rows) {
  rows.Add({{"oid", index.constraint_oid},
            {"conname", index.name},
            {"contype", index.kind == IndexKind::kPrimaryKey ? 'p' : 'u'},
            {"condeferrable", index.deferral != Deferral::kNotDeferrable},
            {"condeferred", index.deferral == Deferral::kInitiallyDeferred},
            {"convalidated", true},
            {"conindid", index.oid},
            {"conkey", index.KeyFields()}});
}

void AddCheck(Oid owner, const CheckConstraint& check, const std::vector<FieldId>& fields,
              SystemRows& rows) {
  rows.Add({{"oid", check.oid},
            {"conname", check.name},
            {"contype", 'c'},
            {"convalidated", check.validated},
            {"connoinherit", check.no_inherit},
            {"conkey", NullIfEmpty(fields)},
            {"conbin", NodeTree{kCheck, owner, check.oid}.ToString()}});
}

// At least the tables that have a foreign key to one of `parents`.
std::set<Oid> PossibleChildren(const std::vector<Value>& parents, const Database& database) {
  std::set<Oid> tables;
  for (const Value& value : parents) {
    const auto parent = static_cast<Oid>(value.integer());
    if (database.relations.Find(parent) != nullptr) tables.insert(parent);
    if (const std::vector<Oid>* users = database.dependents.Find(parent))
      tables.insert(users->begin(), users->end());
  }
  return tables;
}

void FillConstraints(const SystemContext& context, SystemRows& rows) {
  const Database& database = context.catalog.database();
  rows.SetUsual({{"confupdtype", ' '},
                 {"confdeltype", ' '},
                 {"confmatchtype", ' '},
                 {"conislocal", true},
                 {"connoinherit", true}});
  ForEachObject(database, [&](const UserObject& object) {
    const auto* domain = object.As<DomainType>();
    if (domain == nullptr) return;
    rows.SetUsual({{"connamespace", object.schema}, {"contypid", object.oid}});
    for (const CheckConstraint& check : domain->checks) AddCheck(object.oid, check, {}, rows);
  });
  const auto add = [&](const Relation& table) {
    rows.SetUsual({{"connamespace", table.schema}, {"conrelid", table.oid}, {"contypid", 0}});
    for (const CheckConstraint& check : table.rules.checks) {
      std::vector<FieldId> fields;
      fields.reserve(check.condition.columns.size());
      for (const auto& column : check.condition.columns) fields.push_back(column.id);
      AddCheck(table.oid, check, fields, rows);
    }
    for (const TableIndex& index : table.rules.indexes) {
      if (index.is_constraint()) AddKey(index, rows);
    }
    for (const ForeignKey& key : table.rules.foreign_keys)
      AddForeignKey(table, key, database, rows);
  };
  const std::vector<Value>* parents = rows.KeysOf("confrelid");
  if (parents == nullptr || std::ranges::count(*parents, 0, &Value::integer) > 0) {
    return ForEachRelation(context, rows, {.oid = "conrelid"}, add);
  }
  for (const Oid table : PossibleChildren(*parents, database)) add(*database.relations.Find(table));
}

}  // namespace

std::vector<SystemTable> ConstraintTables() {
  using enum Changes;
  return {
      {.name = "pg_index",
       .fill = FillIndexes,
       .changes = kWithDefinitions,
       .rows_per_relation = 0.5},
      {.name = "pg_indexes",
       .fill = FillIndexView,
       .changes = kWithViewer,
       .rows_per_relation = 0.5},
      {.name = "pg_constraint",
       .fill = FillConstraints,
       .changes = kWithDefinitions,
       .rows_per_relation = 0.5},
  };
}

}  // namespace threescore
