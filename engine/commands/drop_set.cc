#include "engine/commands/drop_set.h"

#include <algorithm>

#include "engine/catalog/user_object.h"
#include "engine/commands/objects.h"
#include "engine/commands/sequences.h"
#include "engine/commands/table_editor.h"

namespace threescore::commands {
namespace {

constexpr size_t kMaxListedDependents = 100;

}  // namespace

std::string DropSet::Describe(const Relation& relation) const {
  return fmt::format("{} {}", Noun(relation.kind), catalog_.DisplayName(relation));
}

std::string DropSet::Describe(const Relation& table, FieldId column) const {
  return fmt::format("column {} of {}", std::ranges::find(table.columns, column, &Field::id)->name,
                     Describe(table));
}

std::string DropSet::DescribeConstraint(const std::string& name, const Relation& table) const {
  return fmt::format("constraint {} on {}", name, Describe(table));
}

bool DropSet::Insert(const Relation& relation) {
  if (!relations_.insert(relation.oid).second) return false;
  unresolved_.push_back(&relation);
  for (const TableIndex& index : relation.rules.indexes) indexes_.push_back(index.oid);
  for (const Relation* sequence : SequencesOf(relation, catalog_)) Insert(*sequence);
  return true;
}

void DropSet::AddDependent(const Relation& relation, const std::string& on) {
  if (Insert(relation)) dependents_.push_back({Describe(relation), on});
}

void DropSet::Add(const Relation& relation) {
  if (relation.kind != RelationKind::kIndex) {
    if (Insert(relation)) named_.push_back(Describe(relation));
    return;
  }
  const Relation& table = TableOfIndex(relation, catalog_.database());
  if (table.rules.FindIndex(relation.oid)->is_constraint()) {
    const std::string constraint = DescribeConstraint(relation.name, table);
    throw SqlError(SqlState::kDependentObjectsStillExist, "cannot drop {} because {} requires it",
                   Describe(relation), constraint)
        .Hint("You can drop {} instead.", constraint);
  }
  named_.push_back(Describe(relation));
  RemoveIndex(table, relation.oid, named_.back());
}

void DropSet::AddKey(const Relation& table, Oid index) {
  const Relation& relation = *catalog_.FindRelation(index);
  named_.push_back(DescribeConstraint(relation.name, table));
  RemoveIndex(table, index, Describe(relation));
}

void DropSet::RemoveIndex(const Relation& table, Oid index, const std::string& on) {
  const auto is_it = [&](const TableIndex& each) { return each.oid == index; };
  if (std::erase_if(Edit(table).relation.rules.indexes, is_it) == 0) return;
  indexes_.push_back(index);
  for (const KeyReference& reference : ReferencesTo(table, catalog_.database())) {
    if (reference.key.parent_index == index) RemoveForeignKey(reference, on);
  }
  if (const std::vector<Oid>* views = catalog_.database().dependents.Find(index)) {
    for (const Oid view : *views) AddDependent(*catalog_.FindRelation(view), named_.back());
  }
}

void DropSet::RemoveForeignKey(const KeyReference& reference, const std::string& on) {
  const auto is_it = [&](const ForeignKey& each) { return each.oid == reference.key.oid; };
  if (std::erase_if(Edit(reference.child).relation.rules.foreign_keys, is_it) == 0) return;
  dependents_.push_back({DescribeConstraint(reference.key.name, reference.child), on});
}

void DropSet::Add(const Schema& schema) {
  if (!schemas_.insert(schema.oid).second) return;
  named_.push_back("schema " + schema.name);
  ForEachObject(catalog_.database(), [&](const UserObject& object) {
    if (object.schema == schema.oid) AddDependent(object, named_.back());
  });
  // Sequences come last, so that those of columns go unmentioned with their tables.
  for (const bool sequences : {false, true}) {
    catalog_.database().relations.ForEach([&](const Relation& relation) {
      if (relation.schema == schema.oid && relation.kind != RelationKind::kIndex &&
          (relation.sequence != nullptr) == sequences) {
        AddDependent(relation, named_.back());
      }
    });
  }
}

void DropSet::AddColumn(const Relation& table, FieldId column) {
  named_.push_back(Describe(table, column));
  RemoveColumn(table, column);
}

void DropSet::RemoveColumn(const Relation& table, FieldId column) {
  const std::string name = Describe(table, column);
  Relation& edited = Edit(table).relation;
  TableRules& rules = edited.rules;
  std::erase_if(edited.columns, [&](const Field& field) { return field.id == column; });
  std::erase_if(rules.columns, [&](const ColumnRule& rule) { return rule.field == column; });
  std::erase_if(rules.checks, [&](const auto& check) { return check.condition.Reads(column); });
  std::erase_if(rules.foreign_keys,
                [&](const ForeignKey& key) { return Overlap(key.fields, {column}); });
  for (const TableIndex& index : table.rules.indexes) {
    if (index.Uses(column)) RemoveIndex(table, index.oid, name);
  }
  for (const OwnedSequence& owned : rules.sequences) {
    const Relation* sequence = catalog_.FindRelation(owned.sequence);
    if (owned.field == column && sequence != nullptr) Insert(*sequence);
  }
  AddReadersOf(table, column);
  for (const Relation* view : catalog_.database().ViewsOf(table.oid, column)) {
    AddDependent(*view, name);
  }
  for (const ColumnRule& rule : table.rules.columns) {
    if (!rule.value.Reads(column) || rules.For(rule.field) == nullptr) continue;
    dependents_.push_back({Describe(table, rule.field), name});
    RemoveColumn(table, rule.field);
  }
}

// A table outlives what its expressions name: it only loses them.
void DropSet::RemoveUses(const Relation& table, const Relation& used) {
  TableRules& rules = Edit(table).relation.rules;
  const std::string on = Describe(used);
  for (const ColumnRule& rule : table.rules.columns) {
    if (!rule.value.Names(used.oid) || rules.For(rule.field) == nullptr) continue;
    const std::string column = Describe(table, rule.field);
    if (rule.is_identity()) {
      throw SqlError(SqlState::kDependentObjectsStillExist, "cannot drop {} because {} requires it",
                     on, column)
          .Hint("You can drop {} instead.", column);
    }
    dependents_.push_back({"default value for " + column, on});
    std::erase_if(rules.columns, [&](const ColumnRule& r) { return r.field == rule.field; });
  }
  for (const ForeignKey& key : table.rules.foreign_keys) {
    if (key.parent == used.oid) RemoveForeignKey({table, key}, on);
  }
  std::erase_if(rules.checks, [&](const CheckConstraint& check) {
    if (!check.condition.Names(used.oid)) return false;
    dependents_.push_back({DescribeConstraint(check.name, table), on});
    return true;
  });
}

void DropSet::Resolve(Dependents dependents) {
  for (size_t next = 0; next < unresolved_.size() || FollowUses();) {
    if (next == unresolved_.size()) continue;
    const Relation& relation = *unresolved_[next++];
    const std::vector<Oid>* users = catalog_.database().dependents.Find(relation.oid);
    if (users == nullptr) continue;
    for (const Oid oid : *users) {
      const Relation& user = *catalog_.FindRelation(oid);
      if (!user.definition.empty()) {
        AddDependent(user, Describe(relation));
      } else if (!Drops(oid)) {
        RemoveUses(user, relation);
      }
    }
  }
  if (!dependents_.empty() && dependents == Dependents::kRefuse) {
    const bool one = named_.size() == 1;
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   "cannot drop {} because other objects depend on {}",
                   one ? named_.front() : "desired object(s)", one ? "it" : "them")
        .Detail("{}", ListDependents([](auto& d) { return d.object + " depends on " + d.on; }))
        .Hint("Use DROP ... CASCADE to drop the dependent objects too.");
  }
  if (!dependents_.empty() && dependents == Dependents::kDrop) {
    const std::string list = ListDependents([](auto& d) { return "drop cascades to " + d.object; });
    notices_.push_back(dependents_.size() == 1
                           ? SqlError(SqlState::kSuccessfulCompletion, "{}", list)
                           : SqlError(SqlState::kSuccessfulCompletion,
                                      "drop cascades to {} other objects", dependents_.size())
                                 .Detail("{}", list));
  }
  unresolved_.clear();
  named_.clear();
  dependents_.clear();
}

std::string DropSet::ListDependents(std::string (*line)(const Dependent&)) const {
  std::string list;
  const size_t listed = std::min(dependents_.size(), kMaxListedDependents);
  for (size_t i = 0; i < listed; ++i) list += (i > 0 ? "\n" : "") + line(dependents_[i]);
  if (listed < dependents_.size()) {
    list += fmt::format("\nand {} other objects", dependents_.size() - listed);
  }
  return list;
}

change::AlterRelation& DropSet::Edit(const Relation& table) {
  return edits_.try_emplace(table.oid, session_.database, table).first->second;
}

void DropSet::LockTouched(const CommandContext& context) const {
  std::vector<const Relation*> touched;
  touched.reserve(edits_.size() + relations_.size());
  for (const auto& [oid, edit] : edits_) touched.push_back(catalog_.FindRelation(oid));
  for (const Oid oid : relations_) touched.push_back(catalog_.FindRelation(oid));
  for (const Relation* relation : touched) context.LockTable(*relation, LockMode::kAccessExclusive);
}

// Views may read the columns that edits remove, and edits remove uses of the rest.
void DropSet::Apply() {
  change::DropRelations before{session_.database}, after{session_.database, indexes_};
  for (const Oid oid : relations_) {
    const bool is_view = !catalog_.FindRelation(oid)->definition.empty();
    (is_view ? before : after).relations.push_back(oid);
  }
  for (const SqlError& notice : notices_) session_.Notice(notice);
  Transaction& transaction = session_.transaction;
  if (!objects_.empty())
    transaction.Add(change::DropObjects{session_.database, {objects_.begin(), objects_.end()}});
  if (!before.relations.empty()) transaction.Add(std::move(before));
  for (const auto& [oid, edited] : object_edits_) {
    if (!objects_.contains(oid))
      transaction.Add(
          change::PutObject{session_.database, edited, change::PutObject::Kind::kAlter});
  }
  for (auto& [oid, edit] : edits_) {
    if (Drops(oid) && (!objects_.empty() || !edit.relation.definition.empty())) continue;
    Reshape(edit.relation);
    transaction.Add(edit);
  }
  if (!after.relations.empty()) transaction.Add(std::move(after));
  if (!relations_.empty() || !objects_.empty() || !indexes_.empty())
    transaction.Add(change::CheckUses{session_.database});
  for (const Oid schema : schemas_) transaction.Add(change::DropSchema{session_.database, schema});
}

void FinishDrop(DropSet& set, bool cascade, const CommandContext& context) {
  set.Resolve(cascade ? DropSet::Dependents::kDrop : DropSet::Dependents::kRefuse);
  set.LockTouched(context);
  set.Apply();
}

}  // namespace threescore::commands
